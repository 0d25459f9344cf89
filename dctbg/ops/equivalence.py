"""The operators on our coefficients, compared with plain sums on the pixels that Pillow decodes.

The two sides share no code. docs/equivalence.md derives the bounds.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dctbg.errors import UnsupportedJpegError
from dctbg.jpeg import read_dct, read_header, transform
from dctbg.jpeg.image import DCTImage
from dctbg.ops.blocks import correlate, energy, remove_mean, ssd

PIXEL_BOUND = 1.0
"""How far a decoded pixel may be from the exact one: half for rounding, half for fixed-point arithmetic."""
BLOCK_BOUND = 8 * PIXEL_BOUND
"""The same for the length of a block's 64 errors."""

STRIP_BLOCKS = 256  # about this many blocks are held as floats at a time, which keeps them in cache

SCAN_HEADER = re.compile(rb"\xff\xda\x00(?:\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6}|\x0e\x04.{8})...", re.DOTALL)
SMOOTHED = 10  # libjpeg guesses this many leading coefficients, unless a file gives all their bits


@dataclass(slots=True)
class Comparison:
    """Of all the blocks compared so far, the one whose error is the largest share of its bound."""

    blocks: int = 0
    error: float = 0
    bound: float = 1

    @property
    def holds(self) -> bool:
        return self.error <= self.bound

    def add(self, errors: NDArray[Any], bounds: ArrayLike) -> None:
        if errors.size:
            bounds = np.broadcast_to(bounds, errors.shape)
            errors = np.nan_to_num(np.abs(errors), nan=np.inf, posinf=np.inf)
            worst = (errors / bounds).argmax()
            if errors[worst] / bounds[worst] >= self.error / self.bound:
                self.error, self.bound = float(errors[worst]), float(bounds[worst])
            self.blocks += errors.size


class Verifier:
    """Gathers a Comparison for each quantity over any number of pictures."""

    def __init__(self) -> None:
        self.pixels = Comparison()
        self.mean_removal = Comparison()
        self.energy = Comparison()
        self.ssd = Comparison()
        self.correlation = Comparison()

    def add(self, jpeg: bytes) -> None:
        """Compare one picture. Raises JpegError if either side cannot read it."""
        image = read_dct(jpeg)
        for number, plane in _decoded_by_pillow(jpeg, image):
            rows = -(-STRIP_BLOCKS // image.planes[number].shape[1])
            for top in range(0, len(image.planes[number]), rows):
                blocks = image.planes[number][top : top + rows] * image.steps(number).astype(np.float64)
                self._add_strip(blocks, plane[8 * top : 8 * (top + rows)])

    def _add_strip(self, blocks: NDArray[Any], plane: NDArray[np.uint8]) -> None:
        height, width = plane.shape
        exact = transform.untile(transform.inverse(blocks))[:height, :width] + 128
        errors = transform.tile(np.abs(exact.clip(0, 255) - plane))
        self.pixels.add(errors.max(axis=(2, 3)).ravel(), PIXEL_BOUND)

        rows, cols = height // 8, width // 8
        whole = transform.tile(plane)[:rows, :cols].reshape(rows, cols, 64)
        unclipped = (whole.min(axis=2) > 0) & (whole.max(axis=2) < 255)
        self._add_blocks(blocks[:rows, :cols][unclipped], whole[unclipped].astype(np.float64))

    def _add_blocks(self, blocks: NDArray[Any], pixels: NDArray[Any]) -> None:
        """`blocks` is (n, 8, 8) and `pixels` (n, 64). SSD and correlation pair each with the next."""
        centred = pixels - pixels.mean(axis=1, keepdims=True)
        length = np.linalg.norm(centred, axis=1)
        ours = transform.inverse(remove_mean(blocks)).reshape(-1, 64)
        self.mean_removal.add(np.linalg.norm(ours - centred, axis=1), BLOCK_BOUND)
        self.energy.add(np.sqrt(energy(blocks)) - length, BLOCK_BOUND)
        distance = np.linalg.norm(pixels[:-1] - pixels[1:], axis=1)
        self.ssd.add(np.sqrt(ssd(blocks[:-1], blocks[1:])) - distance, 2 * BLOCK_BOUND)

        textured = length > BLOCK_BOUND  # rounding can turn a flatter block in any direction
        blocks, unit = blocks[textured], centred[textured] / length[textured, None]
        turn = np.arcsin(BLOCK_BOUND / length[textured])
        angle = np.arccos(np.sum(unit[:-1] * unit[1:], axis=1).clip(-1, 1))
        self.correlation.add(np.arccos(correlate(blocks[:-1], blocks[1:])) - angle, turn[:-1] + turn[1:])


def _is_unfinished(progressive: bytes, components: int) -> bool:
    finished = set()
    for header in SCAN_HEADER.findall(progressive):
        *selectors, first, last, bits = header[5:]
        if not bits & 15:
            finished |= {(name, k) for name in selectors[::2] for k in range(first, min(last + 1, SMOOTHED))}
    return len(finished) < components * SMOOTHED


def _decoded_by_pillow(jpeg: bytes, image: DCTImage) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """The planes, by number, that Pillow can give without resampling or converting them."""
    from PIL import JpegImagePlugin

    candidates = [3] if image.color_space == "YCCK" else range(len(image.planes))
    numbers = [number for number in candidates if image.sampling[number] == image.mcu_factors]
    if not numbers:
        raise UnsupportedJpegError("Pillow resamples or converts every plane of this picture")
    if read_header(jpeg).progressive and _is_unfinished(jpeg, len(image.planes)):
        raise UnsupportedJpegError(
            "its last progressive scans are missing, and Pillow guesses what they held"
        )
    try:
        picture = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg + b"\xff\xd9"))  # cameras may omit the end
        if image.color_space == "YCbCr":
            picture.draft("L" if numbers == [0] else "YCbCr", None)
        channels = np.atleast_3d(np.asarray(picture))
    except (OSError, SyntaxError) as error:
        raise UnsupportedJpegError(f"Pillow cannot decode it: {error}") from error
    for number in numbers:
        yield number, ~channels[..., number] if picture.mode == "CMYK" else channels[..., number]
