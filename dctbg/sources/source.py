"""What every source of frames offers."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain, islice
from typing import Self

from dctbg.errors import SourceError
from dctbg.frame import Frame

log = logging.getLogger("dctbg")

SHORT_FILE_BYTES = 32 << 20
"""Up to this size, reading a file through is as cheap as guessing where its frames are."""

BURST_BYTES = 2 << 20


class Source(ABC):
    """An iterable of Frames. Each pass over a file or folder starts from its beginning."""

    kind: str
    """What holds the frames, such as "mjpeg", "folder", "avi" or "http"."""
    timed = False
    """Whether times are true ones, rather than counted at `fps`."""
    live = False
    """Whether frames are timed by the clock."""
    paced = False
    """Whether frames come whether or not they are wanted, so that a slow reader must drop some."""
    replayable = False
    """Whether the frames can be read more than once."""
    transcoded = False
    """Whether the pictures are of another format, and are coded as JPEG here."""

    def __init__(self, name: str, fps: float, max_bytes: int) -> None:
        self.name = name
        """The path or URL, without any password."""
        self.fps = fps
        """The rate that the source states, or else the one assumed."""
        self.max_bytes = max_bytes
        self._done = self._total = 0  # in any one unit; a total of 0 is unknown
        self._told: set[str] = set()

    @property
    def progress(self) -> float | None:
        """The share read so far, where the length is known."""
        return min(self._done / self._total, 1.0) if self._total else None

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def sample(self, count: int) -> Iterator[Frame]:
        """About `count` frames, in order, spread over the whole length.

        After a seek, a frame's index may be an estimate. A pipe or a camera gives its next frames.
        """
        return islice(self, count)

    def close(self) -> None:  # noqa: B027 (a file is open only during a pass over it)
        """Let go of the source. Any thread may call this to stop a live one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{self.kind} source {self.name!r}>"

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            log.warning("%s: %s", self.name, notice)

    def _tell_transcoded(self, coding: str) -> None:
        self.transcoded = True
        self._tell_once(f"{coding} is not JPEG, so each picture is decoded and transformed, which is slower")


def in_bursts(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Read a little ahead, so that reader and detector do not drive each other out of cache at each frame."""
    return chain.from_iterable(_bursts(frames))


def _bursts(frames: Iterator[Frame]) -> Iterator[list[Frame]]:
    burst, size = [], 0
    try:
        for frame in frames:
            burst.append(frame)
            size += len(frame.data) + 4096  # what reading costs whatever the length
            if size >= BURST_BYTES:
                yield burst
                burst, size = [], 0
    except SourceError:
        yield burst
        raise
    yield burst


def spread(total: int, count: int) -> list[int]:
    """Up to `count` different numbers below `total`, evenly spaced from the first to the last."""
    count = min(count, total)
    return [step * (total - 1) // max(count - 1, 1) for step in range(count)]
