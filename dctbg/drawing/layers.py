"""Draws what was found over the pictures that it was found in."""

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


def shrunk(jpeg: bytes, fit: tuple[int, int]) -> Image.Image:
    image = Image.fromarray(read_dct(jpeg).to_rgb())  # Pillow refuses some frames that cameras send
    image.thumbnail(fit)
    return image


def draw_boxes(image: Image.Image, boxes: Iterable[Rectangle], scale: float = 1) -> None:
    """`scale` is the size of `image` relative to the frame that the boxes were found in."""
    draw, thickness = ImageDraw.Draw(image), max(2, _thickness(image.width))
    for x, y, width, height in boxes:
        corners = (x * scale, y * scale, (x + width - 1) * scale, (y + height - 1) * scale)
        draw.rectangle(corners, outline=BOX_COLOUR, width=thickness)


def outlined(jpeg: bytes, mask: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A frame as RGB, with the inner edge of its foreground traced."""
    pixels = read_dct(jpeg).to_rgb()
    if not mask.any():
        return pixels
    inside = core = mask != 0
    for _ in range(_thickness(mask.shape[1])):
        padded = np.pad(core, 1)
        core = core & padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    pixels[np.divmod(np.flatnonzero(inside ^ core), mask.shape[1])] = OUTLINE_COLOUR
    return pixels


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


def _thickness(width: int) -> int:
    return max(1, round(width / 400))
