"""Temporal clustering: the few different things that each footprint shows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dctbg.background import _clusters
from dctbg.background.grid import Floats, Grid, over_footprints
from dctbg.background.noise import camera_noise, chi_square_limit, local_noise

MOST_CLUSTERS = 10
FREEDOM = 24
"""Compression makes noise far from white: a footprint has about one degree of freedom a block."""
SLACK, SLACK_BY_CONTRAST = 10, 0.03
"""Added to the chi-square cutoff, for slight changes of light and aim."""
FLAT = 30
"""A patch with less contrast than this is more flat than patterned."""
STEADY_FRAMES = 32
"""The motion-energy heuristic: beside a cluster of this many frames, those of one frame are dropped."""
NOVELTY = 10
"""Within this many cutoffs of a cluster, a patch is a variant of it, and less likely to start its own."""


@dataclass(frozen=True)
class Clusters:
    members: NDArray[np.bool_]
    """Which frames are in each cluster: `(rows, cols, clusters, times)`, over footprints."""
    support: Floats
    """How well each cluster repeats, from 1 up. It is 0 where there is none."""
    noise: Floats
    """The SSD that noise alone gives in each footprint."""


def cluster(grid: Grid, patches: Floats, most: int = MOST_CLUSTERS) -> Clusters:
    """Cluster `(rows, cols, times, patch_length)` in time, footprint by footprint."""
    rows, cols, times, _ = patches.shape
    ssd = _clusters.distances(_by_place(patches)).reshape(rows, cols, times, times)
    contrast = grid.contrast(patches)
    camera = camera_noise(patches, ssd)

    # A footprint may be clear only once, and yet each of its cells be confirmed at some other time.
    matches = _clusters.matches(_by_place(ssd), _by_place(_cutoff(contrast, camera))).reshape(contrast.shape)
    confirmed = np.exp(over_footprints(np.log1p(matches * _worth(contrast, camera))))

    ssd, contrast = over_footprints(ssd), over_footprints(contrast)
    noise = local_noise(ssd, camera)
    members, support = _clusters.cluster(
        _by_place(ssd),
        _by_place(_cutoff(contrast, noise[..., None])),
        _by_place(_worth(contrast, noise[..., None])),
        _by_place(confirmed),
        NOVELTY,
        min(most, times),
    )
    sizes = members.sum(axis=-1)
    support[(sizes == 1) & (sizes[:, :1] >= STEADY_FRAMES)] = 0
    return Clusters(members.reshape(*noise.shape, -1, times), support.reshape(*noise.shape, -1), noise)


def _cutoff(contrast: Floats, noise: Floats | float) -> Floats:
    """The SSD up to which another patch shows the same thing (eq. 5)."""
    limit = chi_square_limit(FREEDOM) / FREEDOM * noise
    return np.asarray(limit + SLACK + SLACK_BY_CONTRAST * contrast, np.float32)


def _worth(contrast: Floats, noise: Floats | float) -> Floats:
    """What a match says about standing still, up to 1. A flat coat matches itself even as it moves."""
    return np.asarray(0.1 + 0.9 * contrast / (contrast + 2 * noise + FLAT), np.float32)


def _by_place(values: Floats) -> Floats:
    return values.reshape(-1, *values.shape[2:])
