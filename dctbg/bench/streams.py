"""The frames that a benchmark plays: generated, or the first of any source."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import dctbg
from dctbg.bench.scene import Scene
from dctbg.errors import JpegError, SourceError
from dctbg.jpeg import read_header
from dctbg.jpeg.writing import EOI

FRAMES = 120
MOST_BYTES = 64 << 20
MOST_SECONDS = 3  # to gather the frames; a slow board makes do with fewer

log = logging.getLogger("dctbg")


@dataclass(frozen=True, slots=True)
class Stream:
    name: str
    jpegs: list[bytes]
    fps: float

    @property
    def size(self) -> tuple[int, int]:
        return _size(self.jpegs[0])

    @property
    def frame_bytes(self) -> int:
        return sum(map(len, self.jpegs)) // len(self.jpegs)

    def __str__(self) -> str:
        (width, height), kilobytes = self.size, self.frame_bytes / 1000
        return f"{self.name}: {width}x{height} at {self.fps:.4g} frames/s, {kilobytes:.1f} kB a frame"


def generated(name: str, scene: Scene, **coding: Any) -> Stream:
    return Stream(name, _gather(frame.data for frame in scene.frames(FRAMES, **coding)), scene.fps)


def recorded(name: str) -> Stream:
    """The first frames of a source, without those that are damaged or differ in size from the first."""
    with dctbg.open(name) as source:
        jpegs = _gather(frame.data for frame in source)
    clean = [jpeg.removesuffix(EOI) + EOI for jpeg in jpegs if _is_clean(jpeg)]  # Pillow insists on an end
    if not clean:
        raise SourceError(f"{source.name}: none of the first frames can be read")
    if len(clean) < len(jpegs):
        log.warning("%s: left out %d damaged frames", source.name, len(jpegs) - len(clean))
    alike = [jpeg for jpeg in clean if _size(jpeg) == _size(clean[0])]
    if len(alike) < len(clean):
        log.warning("%s: left out %d frames of another size", source.name, len(clean) - len(alike))
    return Stream(source.name, alike, source.fps)


def _size(jpeg: bytes) -> tuple[int, int]:
    header = read_header(jpeg)
    return header.width, header.height


def _gather(jpegs: Iterable[bytes]) -> list[bytes]:
    gathered, held, start = [], 0, time.monotonic()
    for jpeg in islice(jpegs, FRAMES):
        gathered.append(jpeg)
        held += len(jpeg)
        if held > MOST_BYTES or time.monotonic() - start > MOST_SECONDS:
            break
    return gathered


def _is_clean(jpeg: bytes) -> bool:
    try:
        dctbg.read_dct(jpeg)
    except JpegError:
        return False
    return True
