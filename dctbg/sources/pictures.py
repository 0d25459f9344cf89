"""Still pictures as the frames of a video."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dctbg.frame import Frame
from dctbg.sources.source import Source, in_bursts, spread

if TYPE_CHECKING:
    from PIL.Image import Image

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif"}
OTHER_SUFFIXES = {".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pnm"}

QUALITY = 92
NUMBER = re.compile(r"([0-9]+)")


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted so that frame2 comes before Frame10."""

    def key(path: Path) -> tuple[list[Any], str]:
        runs: list[Any] = NUMBER.split(str(path).casefold())
        runs[1::2] = map(int, runs[1::2])
        return runs, str(path)

    return sorted(paths, key=key)


def having_suffix(paths: Iterable[Path], suffixes: set[str]) -> list[Path]:
    """The visible files and broken links among `paths` that have one of the suffixes, in natural order."""
    named = (path for path in paths if path.suffix.lower() in suffixes and not path.name.startswith("."))
    return in_natural_order(path for path in named if path.is_file() or not path.exists())


class Pictures(Source):
    """A file for each frame. One that cannot be read is an empty frame, which counts as damaged."""

    kind = "pictures"
    replayable = True

    def __init__(self, paths: list[Path], name: str, fps: float, max_bytes: int, *, jpeg: bool) -> None:
        super().__init__(name, fps, max_bytes)
        self._paths = paths
        self.progress = 0.0
        if not jpeg:
            suffix = paths[0].suffix.lower()
            self._tell_transcoded("its format" if suffix in {*JPEG_SUFFIXES, ""} else suffix[1:].upper())

    def __iter__(self) -> Iterator[Frame]:
        return self._frames() if self.transcoded else in_bursts(self._frames())

    def _frames(self) -> Iterator[Frame]:
        for index in range(len(self._paths)):
            self.progress = (index + 1) / len(self._paths)
            yield self._frame(index)

    def sample(self, count: int) -> Iterator[Frame]:
        return map(self._frame, spread(len(self._paths), count))

    def _frame(self, index: int) -> Frame:
        path = self._paths[index]
        try:
            with io.FileIO(path) as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, self.max_bytes + 1))
            if self.transcoded:
                data = _as_jpeg(data)
        except OSError as error:
            self._tell_once(f"a file cannot be read: {error.strerror or error}")
            data = b""
        return Frame(data, index, index / self.fps)


def encode(picture: "Image") -> bytes:
    coded = io.BytesIO()
    picture.save(coded, "JPEG", quality=QUALITY)
    return coded.getvalue()


def _as_jpeg(data: bytes) -> bytes:
    from PIL import Image, UnidentifiedImageError

    try:
        picture: Image.Image = Image.open(io.BytesIO(data))
        if picture.mode.startswith("I"):  # 16-bit grey, which converting would clip
            picture = picture.convert("I").point(lambda value: value / 257)
        if picture.mode not in ("L", "RGB"):
            picture = picture.convert("L" if picture.mode in ("1", "I", "LA") else "RGB")
        return encode(picture)
    except UnidentifiedImageError as error:
        raise OSError("it is no picture") from error
    except (ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise OSError(str(error)) from error
