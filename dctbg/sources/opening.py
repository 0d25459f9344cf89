"""Tell what kind of source a name stands for."""

import math
import os
import re
import stat
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO, cast

from dctbg.address import Address, is_url, without_password
from dctbg.errors import SourceError
from dctbg.jpeg.limits import MAX_BYTES
from dctbg.sources import listing
from dctbg.sources.mjpeg import MOST_IN_A_STILL, MjpegFile, MjpegPipe, reading, split
from dctbg.sources.pictures import Pictures
from dctbg.sources.source import Source

TIMEOUT = 10.0
DEVICES = ("/dev/video", "/dev/v4l/")
BARE_HOST = re.compile(r"(^|@)(\d+(\.\d+){3}|[\w-]+\.local|[\w.-]+:\d+)(/|\Z)")

HEAD_BYTES = 4096
CONTAINER = re.compile(
    rb"RIFF....AVI [^\0]|....(ftyp|moov|mdat|wide|free)|\x1a\x45\xdf\xa3|FLV\x01", re.DOTALL
)
JPEG_AFTER_TEXT = re.compile(rb"[ -~\t\r\n]*\xff\xd8")
TEXT_SO_FAR = re.compile(rb"[ -~\t\r\n]*\xff?\Z")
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
        if members := listing.members_of(name):
            return _open_pictures(members.files, name, fps, max_bytes)
        if stat.S_ISFIFO(path.stat().st_mode):
            return _open_pipe(path.open("rb"), name, fps, max_bytes, live)
        return _open_file(path, fps, max_bytes)
    except SourceError:
        raise
    except OSError as error:
        hint = "; a camera's URL starts with http:// or rtsp://" if BARE_HOST.search(name) else ""
        raise SourceError(f"{without_password(name)}: {error.strerror or error}{hint}") from None


def _open_camera(
    name: str, password: str | None, fps: float, max_bytes: int, timeout: float, patient: bool
) -> Source:
    try:
        address = Address.parse(name, password) if is_url(name) else None
    except ValueError as error:
        raise SourceError(str(error)) from None
    if address and address.scheme in ("http", "https"):
        from dctbg.sources.http import HttpCamera

        return HttpCamera(address, fps, max_bytes, timeout, patient)
    if address and address.scheme not in ("rtsp", "rtsps"):
        raise SourceError(f"{address}: a camera's URL starts with http, https, rtsp or rtsps")

    from dctbg.sources.streamed import RtspCamera, UsbCamera

    if address:
        return RtspCamera(address, fps, max_bytes, timeout, patient)
    return UsbCamera(name, fps, max_bytes, timeout, patient)


def _open_pictures(files: list[str], name: str, fps: float, max_bytes: int) -> Source:
    jpegs = listing.having_suffix(files, listing.JPEG_SUFFIXES)
    others = listing.having_suffix(files, listing.OTHER_SUFFIXES)
    if jpegs or others:
        jpeg = len(jpegs) >= len(others)
        return Pictures(listing.in_natural_order(jpegs if jpeg else others), name, fps, max_bytes, jpeg=jpeg)
    if videos := listing.having_suffix(files, listing.VIDEO_SUFFIXES):
        raise SourceError(f"{name}: it holds videos, not pictures; name one of them, such as {min(videos)}")
    raise SourceError(f"{without_password(name)}: no pictures found")


def _open_file(path: Path, fps: float, max_bytes: int) -> Source:
    with reading(path) as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise SourceError(f"{path}: the file is empty")
    if OTHER_PICTURE.match(head):
        return Pictures([str(path)], str(path), fps, max_bytes, jpeg=False)
    if not CONTAINER.match(head):
        if (
            head.startswith(b"\xff\xd8")
            and path.suffix.lower() in listing.JPEG_SUFFIXES
            and _is_still(path, max_bytes)
        ):
            return Pictures([str(path)], str(path), fps, max_bytes, jpeg=True)
        if JPEG_AFTER_TEXT.match(head) or path.suffix.lower() in listing.MJPEG_SUFFIXES:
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
        whole = JPEG_AFTER_TEXT.match(pipe.head) or TEXT_SO_FAR.match(pipe.head)
        return MjpegPipe(pipe.read, name, fps, max_bytes, live, broken=not whole)

    from dctbg.sources.container import Container, UnreadableContainerError

    if getattr(file, "seekable", bool)() and file.tell() == len(pipe.head):
        # An AVI that is read straight through needs no index, which may be bad.
        is_avi = pipe.head.startswith(b"RIFF")
        if not is_avi:
            file.seek(0)
        try:
            return Container(cast(IO[bytes], pipe) if is_avi else file, name, fps, max_bytes)
        except UnreadableContainerError:
            file.seek(0)
            return MjpegPipe(file.read, name, fps, max_bytes, live, broken=True)
    if b"mdat" in pipe.head[:256].partition(b"moov")[0]:
        raise SourceError(f"{name}: this MOV or MP4 has its index at the end, so a pipe cannot carry it")
    return Container(cast(IO[bytes], pipe), name, fps, max_bytes)


class _Peeked:
    """A pipe whose first bytes can be looked at, and are read all the same."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.head = b""
        while len(self.head) < 16 and (piece := read(HEAD_BYTES)):
            self.head += piece

    def read(self, size: int) -> bytes:
        piece, self.head = self.head[:size], self.head[size:]
        return piece or self._read(size)
