"""No command overwrites its input, nor an existing output without --force."""

import errno
import glob
import os
from collections.abc import Iterable
from pathlib import Path

import click

force_option = click.option("--force", is_flag=True, help="Replace outputs that already exist.")


def check_output(path: Path, *, inputs: Iterable[str | Path | None] = (), force: bool) -> None:
    """Refuse, before any work is done, a file that must not or cannot be written.

    `inputs` are as the user typed them: files, folders, patterns, URLs or "-".
    """
    if path.is_dir():
        raise OSError(errno.EISDIR, "is a folder, not a file", str(path))
    if path.exists():
        if any(_reads(str(source), path) for source in inputs if source is not None):
            raise OSError(errno.EEXIST, "is also an input; choose another output", str(path))
        if not force:
            raise OSError(errno.EEXIST, "already exists; use --force to replace it", str(path))
    if not path.parent.is_dir():
        raise OSError(errno.ENOENT, "no such folder", str(path.parent))
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def _reads(source: str, path: Path) -> bool:
    """Whether the existing file `path` is, or may be, read as part of `source`."""
    if source == "-":
        return os.path.samestat(os.fstat(0), path.stat())
    if Path(source).is_dir():
        is_text = path.suffix.lower() in {".html", ".csv", ".json", ".jsonl"}
        return not is_text and path.resolve().is_relative_to(Path(source).resolve())
    return any(Path(name).exists() and path.samefile(name) for name in [source, *glob.glob(source)])  # noqa: PTH207
