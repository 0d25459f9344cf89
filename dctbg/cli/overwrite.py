"""No command overwrites its input, nor an existing output without --force."""

import errno
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import click

from dctbg.sources.listing import PICTURE_SUFFIXES, having_suffix, members_of

Inputs = Iterable[str | Path | None]
"""As the user typed them: files, folders of pictures, patterns, URLs or "-"."""

force_option = click.option("--force", is_flag=True, help="Replace outputs that already exist.")


def check_output(path: Path, *, inputs: Inputs = (), force: bool) -> None:
    """Refuse, before any work is done, a file that must not or cannot be written."""
    if path.is_dir():
        raise OSError(errno.EISDIR, "is a folder, not a file", str(path))
    if path.is_file():  # writing to a pipe or to /dev/null replaces nothing
        check_replaceable([path], inputs=inputs, force=force)
    if not path.parent.is_dir():
        raise OSError(errno.ENOENT, "no such folder", str(path.parent))
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def check_replaceable(existing: Sequence[Path], *, inputs: Inputs, force: bool) -> None:
    """Refuse to replace these files without `force`, or at all if one is read, under any name, as input."""
    read = {identity for source in inputs if source is not None for identity in _identities(str(source))}
    for path in existing:
        if _identity(path) in read:
            raise OSError(errno.EEXIST, "is also an input; choose another output", str(path))
    if existing and not force:
        raise OSError(errno.EEXIST, "already exists; use --force to replace it", str(existing[0]))


def _identities(source: str) -> Iterator[tuple[int, int]]:
    files: Sequence[str | int] = [0 if source == "-" else source]
    if members := members_of(source):
        files = having_suffix(members.files, PICTURE_SUFFIXES)
    for file in files:
        with suppress(OSError):
            yield _identity(file)


def _identity(file: str | Path | int) -> tuple[int, int]:
    status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    return status.st_dev, status.st_ino
