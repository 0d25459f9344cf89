"""Draws what was found on Pillow pictures, for people to look at."""

import io
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from dctbg.events.event import Rectangle
from dctbg.jpeg import read_dct

OUTLINE_COLOUR = (60, 255, 140)
BOX_COLOUR = (255, 200, 40)

_HEAT_COLOURS = np.array([(70, 30, 160), (200, 50, 120), (250, 130, 40), (255, 245, 150)])  # cold to hot


def picture(jpeg: bytes, fit: tuple[int, int] | None = None) -> Image.Image:
    """Decode a frame to RGB, shrunk to `fit` if that is given."""
    image = Image.fromarray(read_dct(jpeg).to_rgb())  # Pillow refuses some frames that cameras send
    if fit:
        image.thumbnail(fit)
    return image


def draw_boxes(image: Image.Image, boxes: Iterable[Rectangle], scale: float = 1) -> None:
    """`scale` is the size of `image` relative to the frame that the boxes were found in."""
    draw, thickness = ImageDraw.Draw(image), max(2, _thickness(image))
    for x, y, width, height in boxes:
        corners = (x * scale, y * scale, (x + width - 1) * scale, (y + height - 1) * scale)
        draw.rectangle(corners, outline=BOX_COLOUR, width=thickness)


def draw_outlines(image: Image.Image, mask: NDArray[np.uint8] | NDArray[np.bool_]) -> None:
    """Trace the inner edge of what is set in `mask`, which has the size of `image`."""
    inside = core = mask != 0
    for _ in range(_thickness(image)):
        padded = np.pad(core, 1)
        core = core & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    image.paste(OUTLINE_COLOUR, mask=Image.fromarray(inside & ~core))


def heat_map(scene: Image.Image, counts: NDArray[np.float32], size: tuple[int, int]) -> Image.Image:
    """`counts`, one for each 8x8 block of frames of `size`, as a glow over a dimmed `scene`."""
    warmth = Image.fromarray(np.sqrt(counts / max(counts.max(), 1)))
    blocks_shown = (0, 0, size[0] / 8, size[1] / 8)
    heat = np.asarray(warmth.resize(scene.size, Image.Resampling.BICUBIC, blocks_shown)).clip(0, 1)
    stops = np.linspace(0, 1, len(_HEAT_COLOURS))
    colour = np.dstack([np.interp(heat, stops, channel) for channel in _HEAT_COLOURS.T])
    cover = np.minimum(2.5 * heat, 0.8)[..., None]
    grey = 0.7 * np.asarray(scene.convert("L"))[..., None]
    return Image.fromarray((cover * colour + (1 - cover) * grey).astype(np.uint8))


def to_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=75, optimize=True)
    return file.getvalue()


def _thickness(image: Image.Image) -> int:
    return max(1, round(image.width / 400))
