"""`python -m dctbg` is the `dctbg` command."""

from dctbg.cli import main

if __name__ == "__main__":
    main()
