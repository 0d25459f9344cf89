"""One more candidate, for footprints that may never be wholly clear: a background grown sample by sample.

A frame that shows the background at one sample probably shows it at the next. So each sample takes the
commonest colour among the frames that agree with its neighbours, even if most frames show something else.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dctbg.background._mosaic import Spread
from dctbg.background.clusters import Clusters
from dctbg.background.grid import QUARTERS, Floats, Grid, over_footprints

CROWDED = 0.25  # a footprint gets a mosaic if no cluster has this share of the frames
FEWEST_FRAMES = 5
LEAST_STEADY = 0.1  # of the picture's contrast: with less, the camera shakes, and a mosaic would erase lines
NOISE_TOLERANCE, SLACK = 4, 100  # colours are alike while their squared difference is below the sum of these
MEMORY = 0.9  # the share of its discredit that a frame carries from one sample to the next
EDGE = 0.2  # a frame's vote, where it has an edge between a sample and its neighbour
DOUBT = 0.3  # votes that are counted against every colour
WORTH = 0.3  # of a frame that agrees in a sample, against one that agrees in a whole footprint
SHARPNESS = 8  # a block's detail comes from frames by this power of the share of it that they show


@dataclass(frozen=True)
class Mosaic:
    patches: Floats
    """`(rows, cols, patch_length)`, over cells."""
    weights: Floats
    """`(times, rows, cols)`, over luma blocks: the frames that come closest to it. They add up to 1."""
    support: Floats
    """As a cluster's, over footprints. It is 0 where there is no mosaic."""


def crowded_footprints(grid: Grid, patches: Floats, clusters: Clusters) -> NDArray[np.bool_]:
    """Where nothing is seen often, although the camera is steady."""
    times = patches.shape[2]
    crowded: NDArray[np.bool_] = clusters.members.sum(axis=-1).max(axis=-1) < max(CROWDED * times, 3)
    contrast = over_footprints(grid.contrast(patches.mean(axis=2)))
    is_steady = contrast[~crowded].sum() >= LEAST_STEADY * contrast.sum()
    return crowded & bool(is_steady and times >= FEWEST_FRAMES)


def piece_together(grid: Grid, patches: Floats, crowded: NDArray[np.bool_], noise: float) -> Mosaic:
    """The mosaic of the `crowded` footprints."""
    rows, cols, times, _ = patches.shape
    wanted = np.zeros((rows, cols), bool)
    for quarter in QUARTERS:
        wanted[quarter] |= crowded

    def everywhere(values: Floats) -> Floats:
        cells = np.zeros((rows, cols, *values.shape[1:]), np.float32)
        cells[wanted] = values
        return cells

    count, blocks, keep, planes = int(wanted.sum()), grid.cell // 8, grid.keep, len(grid.subsampling)
    side = blocks * keep
    pixels = np.empty((count, side**2, planes, times), np.float32)
    for cell, (row, col) in zip(pixels, np.argwhere(wanted), strict=True):
        cell[:] = grid.pixels(patches[row, col]).reshape(times, planes, -1).T

    neighbours = _neighbours(wanted, side)
    tolerance = NOISE_TOLERANCE * noise + SLACK
    shown = Spread(pixels.reshape(-1, planes, times), neighbours, tolerance, MEMORY, EDGE, DOUBT).grow()

    shown = shown.reshape(count, side**2, times)
    agreeing = shown.sum(axis=-1)
    colours = np.einsum("cspt,cst->cps", pixels, shown) / agreeing[:, None]
    support = (1 + WORTH * np.exp(over_footprints(everywhere(np.log(agreeing).mean(axis=1))))) ** 2

    by_block = np.einsum("cyvxut->cyxt", shown.reshape(count, blocks, keep, blocks, keep, times))
    by_block = (by_block / by_block.max(axis=-1, keepdims=True)) ** SHARPNESS
    weights = everywhere(by_block / by_block.sum(axis=-1, keepdims=True)).transpose(4, 0, 2, 1, 3)
    return Mosaic(
        everywhere(grid.patches(colours)),
        weights.reshape(times, rows * blocks, cols * blocks),
        np.multiply(support, crowded, dtype=np.float32),
    )


def _neighbours(wanted: NDArray[np.bool_], side: int) -> NDArray[np.intp]:
    """Number the wanted cells' samples, cell by cell: those right, below, left and above each, or -1."""
    rows, cols = wanted.shape
    number = np.full((rows, cols, side, side), -1, np.intp)
    number[wanted] = np.arange(wanted.sum() * side * side).reshape(-1, side, side)
    picture = np.pad(number.swapaxes(1, 2).reshape(rows * side, cols * side), 1, constant_values=-1)
    beside = np.stack([picture[1:-1, 2:], picture[2:, 1:-1], picture[1:-1, :-2], picture[:-2, 1:-1]], axis=-1)
    chosen: NDArray[np.intp] = beside.reshape(rows, side, cols, side, 4).swapaxes(1, 2)[wanted]
    return chosen.reshape(-1, 4)
