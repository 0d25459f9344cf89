"""Still pictures as the frames of a video."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dctbg.frame import Frame
from dctbg.sources.listing import JPEG_SUFFIXES
from dctbg.sources.source import Source, in_bursts, spread

if TYPE_CHECKING:
    from PIL.Image import Image

QUALITY = 92


class Pictures(Source):
    """A file for each frame. One that cannot be read is an empty frame, which counts as damaged."""

    kind = "pictures"
    replayable = True

    def __init__(self, paths: list[str], name: str, fps: float, max_bytes: int, *, jpeg: bool) -> None:
        super().__init__(name, fps, max_bytes)
        self._paths = paths
        self._total = len(paths)
        if not jpeg:
            suffix = Path(paths[0]).suffix.lower()
            self._tell_transcoded("its format" if suffix in {*JPEG_SUFFIXES, ""} else suffix[1:].upper())

    def __iter__(self) -> Iterator[Frame]:
        return self._frames() if self.transcoded else in_bursts(self._frames())

    def _frames(self) -> Iterator[Frame]:
        for index in range(len(self._paths)):
            self._done = index + 1
            yield self._frame(index)

    def sample(self, count: int) -> Iterator[Frame]:
        return map(self._frame, spread(len(self._paths), count))

    def _frame(self, index: int) -> Frame:
        try:
            data = _read(self._paths[index], self.max_bytes + 1)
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


def _read(path: str, most_bytes: int) -> bytes:
    file = os.open(path, os.O_RDONLY)  # a file object would add a third to the time
    try:
        return os.read(file, min(os.fstat(file).st_size, most_bytes))
    finally:
        os.close(file)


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
