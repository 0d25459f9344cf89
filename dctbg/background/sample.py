"""The frames that a background is made from: a bounded number of them, kept compressed, read alike."""

import logging
import os
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO, Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from dctbg import sources
from dctbg.background.grid import MOST_CELLS, Floats, Grid
from dctbg.errors import JpegError
from dctbg.frame import Frame
from dctbg.jpeg import DCTImage, Header, read_dct, read_header
from dctbg.jpeg.image import SAMPLINGS
from dctbg.sources.source import Source, spread

Name: TypeAlias = str | os.PathLike[str]
Picture: TypeAlias = Frame | bytes | DCTImage | NDArray[np.uint8]
Input: TypeAlias = Name | IO[bytes] | Source | Iterable[Name | Picture]
Progress: TypeAlias = Callable[[float | None], None]

MOST_FRAMES = 160
MOST_JPEG_BYTES = 160 << 20
MOST_PATCH_BYTES = 128 << 20
OVERSAMPLING = 8  # when most frames turn out to be damaged

APP1, ORIENTATION = 0xE1, 0x0112

SUBSAMPLINGS = {
    name: tuple((factors[0][0] // h, factors[0][1] // v) for h, v in factors)
    for name, factors in SAMPLINGS.items()
}
"""Pixels (across, down) to a sample, for each plane."""


class Layout(NamedTuple):
    width: int
    height: int
    sampling: str | None
    """One of `SUBSAMPLINGS`, or None for any other kind of JPEG."""


def _layout(picture: Header | DCTImage) -> Layout:
    is_usual = picture.color_space in ("gray", "YCbCr")
    return Layout(picture.width, picture.height, _sampling_name(picture.sampling) if is_usual else None)


@lru_cache
def _sampling_name(factors: tuple[tuple[int, int], ...]) -> str | None:
    h, v = factors[0]
    ratios = tuple((h / across, v / down) for across, down in factors)
    return next((name for name, known in SUBSAMPLINGS.items() if known == ratios), None)


class Sample:
    """Frames of one size. Each pass decodes them anew, all in the sampling that most of them have."""

    def __init__(
        self, jpegs: list[bytes], progress: Progress = lambda share: None, most_cells: int = MOST_CELLS
    ) -> None:
        """Read the frames once, to cut their patches and to drop those that are damaged."""
        layouts: Counter[Layout] = Counter()
        for data in jpegs:
            with suppress(JpegError):
                layouts[_layout(read_header(data))] += 1
        self._layout = max(layouts, key=layouts.__getitem__, default=Layout(0, 0, None))
        self._sampling = self._layout.sampling or "4:2:0"
        self.grid = grid = Grid.covering(*self._layout[:2], SUBSAMPLINGS[self._sampling], most_cells)

        most = max(2, MOST_PATCH_BYTES // (4 * grid.rows * grid.cols * grid.patch_length))
        chosen = spread(len(jpegs), most)
        patches = np.empty((grid.rows, grid.cols, len(chosen), grid.patch_length), np.float32)
        self._jpegs: list[bytes] = []
        self.damage: list[JpegError] = []
        for done, number in enumerate(chosen):
            progress(done / len(chosen))
            try:
                grid.cut(self._read(jpegs[number]), patches, len(self._jpegs))
                self._jpegs.append(jpegs[number])
            except JpegError as error:
                self.damage.append(error.with_traceback(None))
        self.patches: Floats = np.ascontiguousarray(patches[:, :, : len(self._jpegs)])

    def __len__(self) -> int:
        return len(self._jpegs)

    def images(self, progress: Progress = lambda share: None) -> Iterator[DCTImage]:
        for done, data in enumerate(self._jpegs):
            progress(done / len(self))
            yield self._read(data)

    def orientation(self) -> tuple[tuple[int, bytes], ...]:
        """A segment that turns a picture as the first frame's Exif does, and holds nothing else; or none."""
        for code, payload in read_dct(self._jpegs[0], luma_only=True).markers:
            if code == APP1 and payload.startswith(b"Exif\0\0"):
                from PIL.Image import Exif

                theirs, ours = Exif(), Exif()
                with suppress(SyntaxError, struct.error):
                    theirs.load(payload)
                if theirs.get(ORIENTATION) in range(2, 9):
                    ours[ORIENTATION] = theirs[ORIENTATION]
                    return ((APP1, ours.tobytes()),)
        return ()

    def _read(self, data: bytes) -> DCTImage:
        image = read_dct(data)
        width, height, _ = self._layout
        if (image.width, image.height) != (width, height):
            raise ValueError(f"the frames differ in size: {width}x{height} and {image.width}x{image.height}")
        if _layout(image).sampling == self._sampling:
            return image
        return DCTImage.from_pixels(image.to_rgb(), quality=100, sampling=self._sampling)


def draw(source: Input, progress: Progress) -> Sample:
    """A sample of the whole length of `source`. Raises ValueError unless it has two frames or more."""
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        with sources.open(cast(Name, source)) as opened:
            return draw(opened, progress)
    if isinstance(source, Frame | bytes | DCTImage):
        source = [source]

    sample = Sample(thin(_jpegs(source, MOST_FRAMES, progress), MOST_FRAMES), progress)
    damage, tried = sample.damage, len(sample) + len(sample.damage)
    if len(sample) < len(damage) and isinstance(source, Source) and source.replayable:
        del sample
        whole = filter(is_whole, _jpegs(source, OVERSAMPLING * MOST_FRAMES, progress))
        sample = Sample(thin(whole, MOST_FRAMES), progress)

    notice = f"{len(damage)} of the {tried} frames sampled cannot be read ({damage[0]})" if damage else ""
    if len(sample) < 2:
        raise ValueError(
            f"a background takes at least two frames, not {len(sample)}{notice and '; ' + notice}"
        )
    if notice:
        logging.getLogger("dctbg").warning("%s; they are left out", notice)
    return sample


def thin(jpegs: Iterable[bytes], count: int) -> list[bytes]:
    """Up to `count` frames, evenly spaced over a stream of any length, in `MOST_JPEG_BYTES` of memory."""
    kept: list[bytes] = []
    stride, size = 1, 0
    for number, data in enumerate(jpegs):
        if number % stride == 0:
            kept.append(data)
            size += len(data)
        while len(kept) > max(2 * count, 1) or (size > MOST_JPEG_BYTES and len(kept) > 2):
            kept, stride = kept[::2], 2 * stride
            size = sum(map(len, kept))
    return [kept[number] for number in spread(len(kept), count)]


def as_jpeg(picture: Picture) -> bytes:
    if isinstance(picture, np.ndarray) and picture.ndim > 1:
        picture = DCTImage.from_pixels(picture, quality=100, sampling="4:4:4")
    if isinstance(picture, DCTImage):
        return picture.to_bytes()
    return picture.data if isinstance(picture, Frame) else bytes(memoryview(cast(Any, picture)))


def _jpegs(source: Source | Iterable[Name | Picture], count: int, progress: Progress) -> Iterator[bytes]:
    if isinstance(source, Source) and (source.replayable or source.live):
        source = source.sample(count)  # a pipe is read to its end instead
    for item in source:
        progress(None)
        if isinstance(item, str | os.PathLike):
            with sources.open(item) as opened:
                yield from _jpegs(opened, count, progress)
        else:
            yield as_jpeg(item)


def is_whole(data: bytes) -> bool:
    try:
        read_dct(data, luma_only=True)
    except JpegError:
        return False
    return True
