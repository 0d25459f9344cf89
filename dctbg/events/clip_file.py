"""The files of one event: a Matroska clip of the camera's own JPEG bytes, and a snapshot."""

from __future__ import annotations

import io
import itertools
import logging
import os
import threading
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from dctbg.events.event import Event
from dctbg.events.names import clip_stem
from dctbg.frame import Frame
from dctbg.jpeg import with_huffman_tables

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from av.container import OutputContainer

_MILLISECOND = Fraction(1, 1000)
# A cluster for each frame, written at once: whenever the process dies, the file ends on a whole frame.
_UNBUFFERED = {"cluster_size_limit": "0", "flush_packets": "1"}

log = logging.getLogger("dctbg")


class _MuxedFile(io.FileIO):
    """Keeps its first failure and writes no more. PyAV prints or misplaces what its callbacks raise."""

    error: OSError | None = None

    def write(self, data: ReadableBuffer, /) -> int:
        rest = whole = memoryview(data)
        try:
            while rest and not self.error:
                rest = rest[os.write(self.fileno(), rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def check(self) -> None:
        if self.error:
            raise self.error


class ClipFile:
    """Touches the disk only in `write` and `close`. They report a failure once, and never raise it."""

    def __init__(self, folder: Path, event: Event, rate: float) -> None:
        self.event = event
        self.path: Path | None = None
        self.snapshot: Path | None = None
        self.failed = False
        self.closed = threading.Event()
        self._folder, self._rate = folder, rate
        self._open_files = ExitStack()
        self._container: OutputContainer | None = None
        self._file: _MuxedFile
        self._first_time = 0.0
        self._last_tick = -1
        self._frames = 0

    def write(self, frame: Frame) -> None:
        import av

        if self.failed:
            return
        try:
            container = self._container or self._open(frame)
            # Times must rise, even for frames that arrived within one millisecond.
            self._last_tick = max(round((frame.time - self._first_time) * 1000), self._last_tick + 1)
            packet = av.Packet(frame.data)
            packet.stream, packet.time_base, packet.is_keyframe = container.streams[0], _MILLISECOND, True
            packet.pts = packet.dts = self._last_tick
            container.mux(packet)
            self._file.check()
            self._frames += 1
        except (OSError, av.FFmpegError) as error:
            self._fail(error)

    def close(self) -> None:
        import av

        try:
            self._open_files.close()
        except (OSError, av.FFmpegError) as error:
            self._fail(error)
        if self.path and self.failed and self._frames < 2:  # the muxer holds one frame back
            with suppress(OSError):
                self.path.unlink()
            self.path = None
        if self.path and self.event.best:
            self._write_snapshot(self.path.with_suffix(".jpg"), self.event.best)
        self.closed.set()

    def _open(self, first: Frame) -> OutputContainer:
        import av

        self._file = self._open_files.enter_context(self._create())
        self._open_files.callback(self._file.check)
        container = av.open(self._file, "w", format="matroska", container_options=_UNBUFFERED)
        self._container = self._open_files.enter_context(container)
        rate = max(Fraction(self._rate).limit_denominator(1001), _MILLISECOND)
        stream = container.add_stream("mjpeg", rate=rate)
        stream.width, stream.height = self.event.size
        stream.pix_fmt, stream.time_base = "yuvj420p", _MILLISECOND  # players go by each frame's own header
        self._first_time = first.time
        return container

    def _create(self) -> _MuxedFile:
        """Take the first name that neither a clip nor a snapshot has."""
        self._folder.mkdir(parents=True, exist_ok=True)  # it may have been cleared away since the start
        stem = clip_stem(self.event)
        for name in itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2))):
            path = self._folder / f"{name}.mkv"
            if not path.with_suffix(".jpg").exists():
                with suppress(FileExistsError):
                    file = _MuxedFile(path, "x")
                    break
        self.path = path
        return file

    def _write_snapshot(self, path: Path, frame: Frame) -> None:
        try:
            with path.open("xb") as file:
                self.snapshot = path
                file.write(with_huffman_tables(frame.data))
        except OSError as error:
            self._fail(error)
            if self.snapshot:
                self.snapshot = None
                with suppress(OSError):
                    path.unlink()

    def _fail(self, error: Exception) -> None:
        if not self.failed:
            reason = getattr(error, "strerror", None) or error
            log.error("%s: cannot write the clip: %s", self.path or self._folder, reason)
        self.failed = True
