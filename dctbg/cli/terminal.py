"""What commands show on stderr: messages and a progress bar."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ERASE_LINE = "\r\x1b[K"


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"dctbg: {self.format(record)}")


def log_to_stderr() -> None:
    """Show what the package logs at INFO and above."""
    log = logging.getLogger("dctbg")
    log.setLevel(logging.INFO)
    log.handlers = [_StderrHandler()]


def note(message: str) -> None:
    """Print a line on stderr, in place of the progress bar if one is showing."""
    erase_progress()
    print(message, file=sys.stderr, flush=True)


def erase_progress() -> None:
    """Make room for a line of text. The bar comes back below it at its next update."""
    if sys.stderr.isatty():
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float | None], None]]:
    """Give a function to call with the share done, 0 to 1 (None: unknown). It draws on terminals only."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from tqdm import tqdm

    known = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=1.0, bar_format=known, leave=False, miniters=0, dynamic_ncols=True) as bar:

        def show(share: float | None) -> None:
            bar.bar_format = "{desc} {elapsed}" if share is None else known
            bar.update(min(share or 0, 1) - bar.n)

        yield show
