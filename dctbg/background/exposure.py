"""Each frame's exposure, so that a drifting camera does not split the background into many clusters."""

import numpy as np

from dctbg.background.grid import Floats, Grid

LEAST_CORRELATION = 0.9
LEAST_CELLS = 3
DARKEST, BRIGHTEST = 20, 225  # outside these, brightness does not follow exposure
FLAT = 0.1  # a contrast, added so that flat patches correlate with nothing


def exposures(grid: Grid, patches: Floats) -> Floats:
    """Each frame's gain against a typical one.

    Two frames are compared by the cells that show the same pattern in both, be it background or not. That
    is done for frames 1, 2, 4... apart, and the gains are the least-squares fit to all the ratios.
    """
    times = patches.shape[2]
    patches = patches.reshape(-1, times, grid.patch_length)
    luma, brightness = grid.luma(patches), grid.brightness(patches)
    deviation = np.sqrt(grid.contrast(patches) + FLAT)
    usable = (brightness > DARKEST) & (brightness < BRIGHTEST)
    level = np.log(np.maximum(brightness, 1))

    links, pull = np.zeros((times, times)), np.zeros(times)
    for lag in 2 ** np.arange((times - 1).bit_length()):
        early, late = np.s_[:, :-lag], np.s_[:, lag:]
        covariance = np.einsum("ctk,ctk->ct", luma[early], luma[late]) - brightness[early] * brightness[late]
        alike = covariance > LEAST_CORRELATION * deviation[early] * deviation[late]
        alike &= usable[early] & usable[late]
        count, pairs = alike.sum(axis=0), np.arange(times - lag)
        ratios = np.sort(np.where(alike, level[late] - level[early], np.inf), axis=0)
        ratio = np.where(count >= LEAST_CELLS, ratios[count // 2, pairs], 0)
        count[count < LEAST_CELLS] = 0
        links[pairs, pairs + lag] = links[pairs + lag, pairs] = count
        pull[lag:] += count * ratio
        pull[:-lag] -= count * ratio

    # The small term holds a frame that matches no other at a gain of 1.
    gains: Floats = np.exp(np.linalg.solve(np.diag(links.sum(axis=1) + 0.01) - links, pull), dtype=np.float32)
    return gains
