"""Tell what kind of source a name stands for."""

import glob
import math
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, cast

from dctbg.address import Address, is_url, without_password
from dctbg.errors import SourceError, describe
from dctbg.jpeg.limits import MAX_BYTES
from dctbg.sources.mjpeg import MOST_IN_A_STILL, MjpegFile, MjpegPipe, reading, split
from dctbg.sources.pictures import JPEG_SUFFIXES, OTHER_SUFFIXES, Pictures, having_suffix, in_natural_order
from dctbg.sources.source import Source, log

TIMEOUT = 10.0
DEVICES = ("/dev/video", "/dev/v4l/")

PICTURE_SUFFIXES = JPEG_SUFFIXES | OTHER_SUFFIXES
MJPEG_SUFFIXES = {".mjpeg", ".mjpg"}
VIDEO_SUFFIXES = MJPEG_SUFFIXES | {
    *(".avi", ".mov", ".mkv", ".mp4", ".m4v", ".webm", ".ts", ".mts", ".mpg", ".mpeg", ".flv", ".wmv"),
    *(".asf", ".dav", ".h264", ".264", ".h265", ".265", ".hevc"),
}

HEAD_BYTES = 4096
CONTAINER = re.compile(rb"RIFF....AVI |....(ftyp|moov|mdat|wide|free)|\x1a\x45\xdf\xa3|FLV\x01", re.DOTALL)
JPEG_AFTER_TEXT = re.compile(rb"[ -~\t\r\n]*\xff\xd8")
OTHER_PICTURE = re.compile(rb"\x89PNG|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|P[56]\s", re.DOTALL)


def open(
    source: str | os.PathLike[str] | IO[bytes],
    *,
    fps: float = 25,
    max_bytes: int = MAX_BYTES,
    password: str | None = None,
    timeout: float = TIMEOUT,
    live: bool = False,
) -> Source:
    """Open a video, a picture, a folder or glob of pictures, a camera, a binary file object or "-" for stdin.

    `fps` times the frames that have no timestamps. A frame longer than `max_bytes` is cut short, for the
    decoder to refuse. A camera that is silent for `timeout` seconds is connected again; `password` is
    for a URL that has none. With `live`, a camera that is not up yet is waited for, and a pipe's frames
    are timed by the clock.
    """
    for argument, value in (("fps", fps), ("max_bytes", max_bytes), ("timeout", timeout)):
        if not 0 < value < math.inf:
            raise ValueError(f"{argument} must be a positive number, not {value}")
    if not isinstance(source, str | os.PathLike):
        return _open_pipe(source, str(getattr(source, "name", "stream")), fps, max_bytes, live)
    name = os.fspath(source)
    if source == "-":
        # Unbuffered, because Python aborts at exit if another thread is waiting inside the buffer.
        stdin = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        return _open_pipe(stdin, "stdin", fps, max_bytes, live)
    if is_url(name) or name.startswith(DEVICES):
        return _open_camera(name, password, fps, max_bytes, timeout, live)
    if not name:
        raise SourceError("the name of the source is empty")
    path = Path(name)
    try:
        if (members := _members(name)) is not None:
            return _open_pictures(members, name, fps, max_bytes)
        if stat.S_ISFIFO(path.stat().st_mode):
            return _open_pipe(path.open("rb"), name, fps, max_bytes, live)
        return _open_file(path, fps, max_bytes)
    except SourceError:
        raise
    except OSError as error:
        raise SourceError(f"{without_password(name)}: {error.strerror or error}") from None


def recordings(name: str, skip: Callable[[Path], bool] = lambda path: False) -> list[str]:
    """The videos in a folder, at any depth, or in a glob; failing those, the folders of pictures there.

    Anything else is one recording itself. Files that `skip` accepts are passed over, unless they are all.
    """
    try:
        members = _members(name) or []
    except OSError:
        return [name]  # opening it will tell why
    members = list(filterfalse(skip, members)) or members
    videos = having_suffix(members, VIDEO_SUFFIXES)
    pictures = sum(member.suffix.lower() in PICTURE_SUFFIXES for member in members)
    if pictures > 2 * len(videos):  # more than a recorder's thumbnails: these are the frames
        return [name]
    below = [path for member in members for path in _files_below(member) if not skip(path)]
    videos = having_suffix(members + below, VIDEO_SUFFIXES)
    with_pictures = {path.parent for path in below if path.suffix.lower() in PICTURE_SUFFIXES}
    folders = in_natural_order(with_pictures - {video.parent for video in videos})
    if videos and folders:
        log.warning(
            "%s: passing over folders of pictures, such as %s; name them to scan them", name, folders[0]
        )
    return [str(path) for path in videos or folders] or [name]


def _files_below(folder: Path) -> Iterator[Path]:
    """At any depth, but not in hidden folders."""
    if folder.name.startswith(".") or not folder.is_dir():
        return
    for parent, folders, files in os.walk(folder, onerror=lambda error: log.warning("%s", describe(error))):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files)


def _open_camera(
    name: str, password: str | None, fps: float, max_bytes: int, timeout: float, patient: bool
) -> Source:
    address = Address.parse(name, password) if is_url(name) else None
    if address and address.scheme in ("http", "https"):
        from dctbg.sources.http import HttpCamera

        return HttpCamera(address, fps, max_bytes, timeout, patient)
    if address and address.scheme not in ("rtsp", "rtsps"):
        raise SourceError(f"{address}: a camera's URL starts with http, https, rtsp or rtsps")

    from dctbg.sources.streamed import RtspCamera, UsbCamera

    if address:
        return RtspCamera(address, fps, max_bytes, timeout, patient)
    return UsbCamera(name, fps, max_bytes, timeout, patient)


def _members(name: str) -> list[Path] | None:
    """What a folder or a glob holds; None for any other name."""
    path = Path(name)
    if name and path.is_dir():
        return list(path.iterdir())
    if glob.escape(name) != name and not is_url(name) and not path.exists():
        return [Path(match) for match in glob.glob(str(path.expanduser()), recursive=True)]  # noqa: PTH207
    return None


def _open_pictures(members: list[Path], name: str, fps: float, max_bytes: int) -> Source:
    jpegs, others = having_suffix(members, JPEG_SUFFIXES), having_suffix(members, OTHER_SUFFIXES)
    if jpegs or others:
        return Pictures(max(jpegs, others, key=len), name, fps, max_bytes, jpeg=len(jpegs) >= len(others))
    if videos := having_suffix(members, VIDEO_SUFFIXES):
        raise SourceError(f"{name}: it holds videos, not pictures; name one of them, such as {videos[0]}")
    raise SourceError(f"{without_password(name)}: no pictures found")


def _open_file(path: Path, fps: float, max_bytes: int) -> Source:
    with reading(path) as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise SourceError(f"{path}: the file is empty")
    if OTHER_PICTURE.match(head):
        return Pictures([path], str(path), fps, max_bytes, jpeg=False)
    if not CONTAINER.match(head):
        if (
            head.startswith(b"\xff\xd8")
            and path.suffix.lower() in JPEG_SUFFIXES
            and _is_still(path, max_bytes)
        ):
            return Pictures([path], str(path), fps, max_bytes, jpeg=True)
        if JPEG_AFTER_TEXT.match(head) or path.suffix.lower() in MJPEG_SUFFIXES:
            return MjpegFile(path, fps, max_bytes)

    from dctbg.sources.container import Container, UnreadableContainerError

    try:
        return Container(path, str(path), fps, max_bytes)
    except UnreadableContainerError:
        return MjpegFile(path, fps, max_bytes, broken=True)


def _is_still(path: Path, max_bytes: int) -> bool:
    """As opposed to a stream that was saved as .jpg."""
    with reading(path) as file:
        return next(islice(split(file.read, max_bytes), MOST_IN_A_STILL, None), None) is None


def _open_pipe(file: IO[bytes], name: str, fps: float, max_bytes: int, live: bool) -> Source:
    pipe = _Peeked(getattr(file, "read1", file.read))
    if not CONTAINER.match(pipe.head):
        return MjpegPipe(pipe.read, name, fps, max_bytes, live)

    from dctbg.sources.container import Container

    if getattr(file, "seekable", bool)() and file.tell() == len(pipe.head):
        file.seek(0)
        return Container(file, name, fps, max_bytes)
    if b"mdat" in pipe.head[:256].partition(b"moov")[0]:
        raise SourceError(f"{name}: this MOV or MP4 has its index at the end, so a pipe cannot carry it")
    return Container(cast(IO[bytes], pipe), name, fps, max_bytes)


class _Peeked:
    """A pipe whose first bytes can be looked at, and are read all the same."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.head = b""
        while len(self.head) < 12 and (piece := read(HEAD_BYTES)):
            self.head += piece

    def read(self, size: int) -> bytes:
        piece, self.head = self.head[:size], self.head[size:]
        return piece or self._read(size)
