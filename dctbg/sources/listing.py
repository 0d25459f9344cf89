"""Which files a folder or a glob stands for."""

# A folder may hold a day of frames, and making a Path for each costs more than reading it.
# ruff: noqa: PTH110, PTH111, PTH112, PTH207

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from dctbg.address import is_url
from dctbg.errors import describe
from dctbg.sources.source import log

JPEG_SUFFIXES = ".jpg", ".jpeg", ".jpe", ".jfif"
OTHER_SUFFIXES = ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pnm"
PICTURE_SUFFIXES = JPEG_SUFFIXES + OTHER_SUFFIXES
MJPEG_SUFFIXES = ".mjpeg", ".mjpg"
VIDEO_SUFFIXES = (
    *MJPEG_SUFFIXES,
    *(".avi", ".mov", ".mkv", ".mp4", ".m4v", ".webm", ".ts", ".mts", ".mpg", ".mpeg", ".flv", ".wmv"),
    *(".asf", ".dav", ".h264", ".264", ".h265", ".265", ".hevc"),
)

_NUMBER = re.compile(r"([0-9]+)")


class Members(NamedTuple):
    """The visible ones, in no order. A broken link counts as a file, so that reading it reports it."""

    files: list[str]
    folders: list[str]


def members_of(name: str) -> Members | None:
    """What a folder or a glob holds; None for any other name."""
    if os.path.isdir(name):
        return _in_folder(name)
    if glob.escape(name) != name and not is_url(name) and not os.path.exists(name):
        return _told_apart(map(Path, glob.iglob(os.path.expanduser(name), recursive=True)))
    return None


def recordings(name: str, skip: Callable[[str], bool] = lambda file: False) -> list[str]:
    """The videos in a folder, at any depth, or in a glob; failing those, the folders of pictures there.

    Anything else is one recording itself. Files that `skip` accepts are passed over, unless they are all.
    """
    try:
        files, folders = members_of(name) or Members([], [])
    except OSError:
        return [name]  # opening it will tell why
    kept = list(filterfalse(skip, files))
    if kept or folders:
        files = kept
    videos = having_suffix(files, VIDEO_SUFFIXES)
    if len(having_suffix(files, PICTURE_SUFFIXES)) > 2 * len(videos):
        return [name]  # more than a recorder's thumbnails: these are the frames
    below = list(filterfalse(skip, _files_below(folders)))
    videos = in_natural_order(videos + having_suffix(below, VIDEO_SUFFIXES))
    with_pictures = set(map(os.path.dirname, having_suffix(below, PICTURE_SUFFIXES)))
    folders = in_natural_order(with_pictures - set(map(os.path.dirname, videos)))
    if videos and folders:
        log.warning(
            "%s: passing over folders of pictures, such as %s; name them to scan them", name, folders[0]
        )
    return [str(Path(found)) for found in videos or folders] or [name]


def having_suffix(files: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    return [file for file in files if file.lower().endswith(suffixes)]


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sorted so that frame2 comes before Frame10."""

    def key(name: str) -> list[Any]:
        runs: list[Any] = _NUMBER.split(name.casefold())
        runs[1::2] = map(int, runs[1::2])
        return runs

    return sorted(sorted(names), key=key)


def _in_folder(folder: str) -> Members:
    with os.scandir(folder) as entries:
        return _told_apart(entries)


def _told_apart(entries: Iterable[os.DirEntry[str] | Path]) -> Members:
    members = Members([], [])
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_file() or not os.path.exists(entry):
            members.files.append(os.fspath(entry))
        elif entry.is_dir():
            members.folders.append(os.fspath(entry))
    return members


def _files_below(folders: Iterable[str]) -> Iterator[str]:
    """At any depth. Links to further folders are not followed, as they may lead in a circle."""
    for folder in folders:
        try:
            members = _in_folder(folder)
        except OSError as error:
            log.warning("%s", describe(error))
        else:
            yield from members.files
            yield from _files_below(filterfalse(os.path.islink, members.folders))
