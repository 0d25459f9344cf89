"""Cells, footprints, and the coefficients by which patches are compared.

The frame is cut into square cells of whole blocks. A footprint is two cells by two, so each overlaps its
neighbours by half, and an SSD over a footprint is the sum of four that are each worked out once.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dctbg.background import _blocks
from dctbg.jpeg.image import DCTImage

Floats = NDArray[np.float32]

MOST_CELLS = 1000
SMALLEST_CELL = 16  # pixels: one 4:2:0 chroma block
SAMPLES_ACROSS = 8  # of luma in a cell, when patches are compared
BLACK = -1024  # the DC of a black block

_FIRST, _SECOND = slice(None, -1), slice(1, None)
QUARTERS = (_FIRST, _FIRST), (_FIRST, _SECOND), (_SECOND, _FIRST), (_SECOND, _SECOND)
"""Indexing cells with these gives every footprint's top left, top right, bottom left and bottom right."""


def over_footprints(cells: NDArray[Any]) -> Floats:
    """The mean of each footprint's four cells: `(rows, cols, ...)` to `(rows - 1, cols - 1, ...)`."""
    mean: Floats = cells[QUARTERS[0]] + cells[QUARTERS[1]]
    mean += cells[QUARTERS[2]]
    mean += cells[QUARTERS[3]]
    mean *= 0.25
    return mean


def energy(patches: Floats) -> Floats:
    """The sum of squares of each patch."""
    total: Floats = np.einsum("...i,...i->...", patches, patches)
    return total


@dataclass(frozen=True)
class Grid:
    """How frames of one size and sampling become patches.

    A patch is a cell's lowest frequencies in one frame: plane by plane, block by block, dequantised, with
    black at 0. It is scaled so that the SSD of two is their mean squared difference a pixel.
    """

    rows: int
    cols: int
    cell: int
    """A cell's side in pixels."""
    keep: int
    """Each block gives its lowest `keep` by `keep` coefficients."""
    subsampling: tuple[tuple[int, int], ...]
    """Pixels (across, down) to a sample, for each plane."""

    @classmethod
    def covering(
        cls, width: int, height: int, subsampling: tuple[tuple[int, int], ...], most_cells: int = MOST_CELLS
    ) -> Self:
        cell = SMALLEST_CELL
        while max(width, cell) * max(height, cell) > most_cells * cell**2:
            cell *= 2
        rows, cols = (max(2, math.ceil(length / cell)) for length in (height, width))
        return cls(rows, cols, cell, max(1, 8 * SAMPLES_ACROSS // cell), subsampling)

    @property
    def patch_length(self) -> int:
        return sum(self._length(plane) for plane in range(len(self.subsampling)))

    def blocks(self, plane: int) -> tuple[int, int]:
        """A plane's blocks (down, across) in a cell."""
        across, down = self.subsampling[plane]
        return self.cell // 8 // down, self.cell // 8 // across

    def cut(self, image: DCTImage, patches: Floats, time: int) -> None:
        """Fill `patches[:, :, time]`, of `(rows, cols, times, patch_length)`, from one frame."""
        start = 0
        for plane, blocks in enumerate(image.planes):
            scale = self._scale(plane)
            steps = np.multiply(image.steps(plane), scale, dtype=np.float32)
            lift = 0 if plane else -BLACK * scale
            _blocks.cut(blocks, steps, lift, *self.blocks(plane), self.keep, patches[:, :, time, start:])
            start += self._length(plane)

    def luma(self, patches: Floats) -> Floats:
        return patches[..., : self._length(0)]

    def brightness(self, patches: Floats) -> Floats:
        """Each patch's mean luma, from 0 to 255."""
        dc = self.luma(patches)[..., :: self.keep**2]
        mean: Floats = np.einsum("...i->...", dc) / (self.cell // 8)
        return mean

    def contrast(self, patches: Floats) -> Floats:
        """The variance of each patch's luma."""
        variance: Floats = np.maximum(energy(self.luma(patches)) - self.brightness(patches) ** 2, 0)
        return variance

    def pixels(self, patches: Floats) -> Floats:
        """The inverse transform of `(count, patch_length)`, to `(count, planes, side, side)`."""
        planes, side, start = len(self.subsampling), self.cell // 8 * self.keep, 0
        pixels = np.empty((len(patches), planes, side * side), np.float32)
        for plane, patterns in enumerate(self._patterns):
            np.matmul(patches[:, start : start + len(patterns)], patterns, out=pixels[:, plane])
            start += len(patterns)
        return pixels.reshape(-1, planes, side, side)

    def patches(self, pixels: Floats) -> Floats:
        """The forward transform, which undoes `pixels`."""
        planes = pixels.reshape(len(pixels), len(self.subsampling), self._patterns[0].shape[1])
        return np.hstack(
            [
                planes[:, plane] @ patterns.T / energy(patterns)
                for plane, patterns in enumerate(self._patterns)
            ]
        )

    def paste(self, patches: Floats, cells: NDArray[np.bool_], planes: list[Floats]) -> None:
        """Undo `cut` in some cells: write `(rows, cols, patch_length)` over the lowest coefficients."""
        start, keep = 0, self.keep
        for plane, blocks in enumerate(planes):
            down, across = self.blocks(plane)
            low = patches[..., start : start + self._length(plane)] / self._scale(plane)
            low = low.reshape(self.rows, self.cols, down, across, keep, keep)
            chosen = cells.repeat(down, axis=0).repeat(across, axis=1)
            row, col = np.nonzero(chosen[: blocks.shape[0], : blocks.shape[1]])
            blocks[row, col, :keep, :keep] = low[row // down, col // across, row % down, col % across]
            start += self._length(plane)

    @cached_property
    def _patterns(self) -> list[Floats]:
        """For each plane, the pixels that each of a patch's values stands for."""
        keep, patterns = self.keep, []
        cosines = np.cos(np.pi / keep * np.outer(np.arange(keep), np.arange(keep) + 0.5)) / 2
        cosines[0] /= math.sqrt(2)
        for plane, (across, down) in enumerate(self.subsampling):
            rows, cols = self.blocks(plane)
            vertical = np.kron(np.eye(rows), cosines.repeat(down, axis=1)).reshape(rows, keep, -1)
            horizontal = np.kron(np.eye(cols), cosines.repeat(across, axis=1)).reshape(cols, keep, -1)
            both = np.einsum("rvy,cux->rcvuyx", vertical / self._scale(plane), horizontal)
            patterns.append(both.reshape(self._length(plane), -1).astype(np.float32))
        return patterns

    def _length(self, plane: int) -> int:
        return math.prod(self.blocks(plane)) * self.keep**2

    def _scale(self, plane: int) -> float:
        return math.sqrt(math.prod(self.subsampling[plane])) / self.cell
