"""From the winning clusters to one picture: how much each frame gives to each block."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from dctbg.background import _blocks
from dctbg.background.grid import BLACK, QUARTERS, Floats, Grid, energy
from dctbg.background.mosaic import Mosaic
from dctbg.jpeg.image import JFIF, DCTImage

# A frame shows a cell's background while its SSD from the winner is below the sum of these.
NOISE_TOLERANCE = 2.5
SLACK = 50
SLACK_BY_CONTRAST = 0.1
BRIGHTNESS_WEIGHT = 0.3  # a change of light alone counts for less than a change of pattern
MEDIAN_STEPS = 2
LONE_CELL = 1e-3  # the weight of a frame that suits a cell but not its neighbours


class Blend:
    """Weights that add up to 1 over the frames at every block, and change smoothly from block to block."""

    def __init__(
        self,
        grid: Grid,
        patches: Floats,
        gains: Floats,
        winners: NDArray[np.bool_],
        noise: Floats,
        mosaic: Mosaic,
    ) -> None:
        """`winners` is each footprint's frames, `(rows, cols, times)`; none where the mosaic won."""
        self._grid, self._mosaic, self.gains = grid, mosaic, gains
        votes, lead = np.zeros(patches.shape[:3], np.float32), np.zeros(patches.shape[:2])
        for quarter in QUARTERS:
            votes[quarter] += winners
            lead[quarter] += np.where(winners.any(axis=-1), 1, -1)
        self._pieced = lead < 0
        blocks = grid.cell // 8
        by_cell = mosaic.weights.reshape(-1, grid.rows, blocks, grid.cols, blocks).transpose(1, 3, 0, 2, 4)
        votes[self._pieced] = by_cell[self._pieced].mean(axis=(2, 3))
        self._corners = _corner_weights(_cell_weights(grid, patches, votes, noise))
        self._planes = [self._plan(plane) for plane in range(len(grid.subsampling))]

    def coverage(self, time: int) -> float:
        """The share of the picture in which one frame shows the background."""
        return float(np.mean(self._corners[time] > 0))

    def favour(self, time: int, factor: float) -> None:
        """Give one frame more weight wherever it shows the background."""
        self._corners[time] *= factor
        self._corners /= self._corners.sum(axis=0)

    def weights(self, time: int, plane: int, shape: tuple[int, ...]) -> Floats:
        """One frame's weights for a plane of `shape` blocks."""
        rows, cols, pieced, mosaic_weights = self._planes[plane]
        weights: Floats = rows @ self._corners[time] @ cols.T
        weights[pieced] = mosaic_weights[time]
        return np.ascontiguousarray(weights[: shape[0], : shape[1]])

    def mean(self, images: Iterable[DCTImage], exposure: float | None = None) -> DCTImage:
        """The weighted mean of the frames' coefficients, with steps of 1.

        `exposure` is its gain: by default, that at which the background was seen.
        """
        exposure = float(exposure or self.gains @ self._corners.mean(axis=(1, 2)))
        gains = self.gains / exposure
        totals: list[Floats] = []
        for time, image in enumerate(images):
            totals = totals or [np.zeros(blocks.shape, np.float32) for blocks in image.planes]
            for plane, (blocks, total) in enumerate(zip(image.planes, totals, strict=True)):
                weights = self.weights(time, plane, blocks.shape)
                _blocks.add(
                    blocks, np.divide(image.steps(plane), gains[time], dtype=np.float32), weights, total
                )
                if plane == 0:  # a gain scales the distance from black, not from grey
                    total[:, :, 0, 0] -= BLACK / gains[time] * weights
        self._grid.paste(self._mosaic.patches * exposure, self._pieced, totals)
        totals[0][:, :, 0, 0] += BLACK
        planes = [np.rint(total, out=total).clip(-1023, 1023, out=total).astype(np.int16) for total in totals]
        steps, numbers = np.ones((1, 8, 8), np.uint16), (0,) * len(planes)
        return DCTImage(
            image.width, image.height, planes, steps, numbers, image.sampling, image.color_space, (JFIF,)
        )

    def _plan(self, plane: int) -> tuple[Floats, Floats, NDArray[np.bool_], Floats]:
        """A plane's ramps down and across, its blocks where the mosaic won, and their weights by time."""
        grid, (down, across) = self._grid, self._grid.blocks(plane)
        pieced = self._pieced.repeat(down, axis=0).repeat(across, axis=1)
        (row, col), (wide, high) = np.nonzero(pieced), grid.subsampling[plane]
        luma = [self._mosaic.weights[:, high * row + y, wide * col + x] for y, x in np.ndindex(high, wide)]
        return _ramp(grid.rows, down), _ramp(grid.cols, across), pieced, np.mean(luma, axis=0)


def _ramp(cells: int, blocks: int) -> Floats:
    """The matrix that interpolates from the two ends of each cell to the middles of its blocks."""
    along = (np.arange(blocks) + 0.5) / blocks
    return np.kron(np.eye(cells), np.stack([1 - along, along], axis=1)).astype(np.float32)


def _cell_weights(grid: Grid, patches: Floats, votes: Floats, noise: Floats) -> Floats:
    """`(rows, cols, times)`: all frames that resemble the winners, weighted toward their geometric median."""
    noise = np.pad(noise, ((0, 1), (0, 1)), "edge")[..., None]
    energies = energy(patches)

    def from_mean(weights: Floats) -> tuple[Floats, Floats]:
        mean = (weights / weights.sum(axis=-1, keepdims=True))[:, :, None] @ patches
        products = (patches @ mean.swapaxes(-1, -2))[..., 0]
        return mean, np.maximum(energies - 2 * products + energy(mean), 0)

    mean, ssd = from_mean(votes)
    ssd -= (1 - BRIGHTNESS_WEIGHT) * (grid.brightness(patches) - grid.brightness(mean)) ** 2
    ssd -= ssd.min(axis=-1, keepdims=True)
    tolerance = NOISE_TOLERANCE * noise + SLACK + SLACK_BY_CONTRAST * grid.contrast(mean)
    weights = likeness = np.maximum(1 - ssd / tolerance, 0)
    for _ in range(MEDIAN_STEPS):  # Weiszfeld's iteration
        weights = likeness / np.sqrt(from_mean(weights)[1] + noise)
    relative: Floats = weights / weights.max(axis=-1, keepdims=True)
    return relative


def _corner_weights(cells: Floats) -> Floats:
    """`(times, 2 * rows, 2 * cols)`: the weights at each cell's corners.

    The four cells around a corner use the frames that suit them all, so they meet without a seam. If no
    frame does, each keeps to its own.
    """
    padded = np.pad(cells, ((1, 1), (1, 1), (0, 0)), "edge")
    shared = np.sqrt(np.minimum.reduce([padded[quarter] for quarter in QUARTERS]))
    corners = np.stack([shared[quarter] + LONE_CELL * cells for quarter in QUARTERS])
    corners /= corners.sum(axis=-1, keepdims=True)
    rows, cols, times = cells.shape
    return (
        corners.reshape(2, 2, rows, cols, times).transpose(4, 2, 0, 3, 1).reshape(times, 2 * rows, 2 * cols)
    )
