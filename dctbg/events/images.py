"""The pictures that users give as settings: a background and a mask."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dctbg.errors import JpegError
from dctbg.jpeg import DCTImage, read_dct

if TYPE_CHECKING:
    from PIL.Image import Image


def read_background(path: Path) -> DCTImage:
    """A JPEG keeps its coefficients. Any other picture is transformed with as little loss as can be."""
    with path.open("rb") as file:
        is_jpeg = file.read(2) == b"\xff\xd8"
    if not is_jpeg:
        return DCTImage.from_pixels(np.asarray(_read(path, "background", "RGB")), quality=100)
    try:
        return read_dct(path)
    except JpegError as error:
        raise ValueError(f"{path}: {error}") from None


def read_mask(path: Path) -> Image:
    """White is watched; black and transparent are not."""
    from PIL import Image

    picture = _read(path, "mask", "RGBA")
    mask = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture).convert("L")
    if np.asarray(mask).max() < 128:
        raise ValueError(f"{path}: the mask has no white part, so nothing would be watched")
    return mask


def _read(path: Path, role: str, mode: str) -> Image:
    from PIL import Image

    with path.open("rb") as file:
        try:
            return Image.open(file).convert(mode)
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise ValueError(f"{path}: the {role} is not a picture that can be read") from None
