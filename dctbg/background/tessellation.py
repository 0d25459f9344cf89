"""Which cluster of each footprint is the background."""

import numpy as np
from numpy.typing import NDArray

from dctbg.background import _tournament
from dctbg.background._growth import Growth
from dctbg.background.clusters import Clusters
from dctbg.background.grid import QUARTERS, Floats, Grid, energy
from dctbg.background.mosaic import Mosaic

# Costs, in units of the natural logarithm of support.
DEFEAT_WEIGHT = 14
SEAM_WEIGHT = 10
DISJOINT_COST = 1
MOSAIC_COST = 7  # its pieces meet without seams by construction, so it starts behind
SEAM_SLACK = 30  # an SSD, added to the noise's

# Shares of the frames.
STEADY = 0.25  # a cluster gains little by growing past this: people stand still too
GLIMPSED = 0.05  # a win counts in full only for a larger cluster

# The tournament.
EDGE = 12  # a step in grey levels that halves a link's weight
LEAST_DIFFERENCE = 12  # in grey levels
NOISE_MARGIN = 5
CLOSE_SLACK, CLOSE_MARGIN = 20, 2  # agreement is held to less: a dark coat is nearly a tyre's colour
COMMON_GROUND = 0.3  # the share of pixels on which two candidates must agree for a match to count in full

ROUNDS = 10


def tessellate(grid: Grid, patches: Floats, clusters: Clusters, mosaic: Mosaic) -> NDArray[np.bool_]:
    """The frames of the winning cluster in each footprint, `(rows, cols, times)`; none if the mosaic wins."""
    members = clusters.members
    shares = members / np.maximum(members.sum(axis=-1, keepdims=True, dtype=np.float32), 1)
    representatives = [  # eq. 6
        np.concatenate([shares @ patches[quarter], mosaic.patches[quarter][:, :, None]], axis=2)
        for quarter in QUARTERS
    ]
    one_more = (0, 0), (0, 0), (0, 1), (0, 0)  # the mosaic is the last candidate, and draws on all frames
    clusters = Clusters(
        np.pad(members, one_more, constant_values=True),
        np.dstack([clusters.support, mosaic.support]),
        clusters.noise,
    )

    costs = _transience(clusters) + DEFEAT_WEIGHT * _worst_defeats(grid, representatives, clusters)
    costs[..., -1] += MOSAIC_COST
    growth = Growth(costs.reshape(-1, costs.shape[-1]), *_seams(representatives, clusters))
    growth.look_ahead(ROUNDS)
    winners = growth.grow().reshape(*costs.shape[:2], 1, 1)
    return np.take_along_axis(np.pad(members, one_more), winners, axis=2)[:, :, 0]


def _transience(clusters: Clusters) -> Floats:
    """Low for a cluster that is seen often, and both early and late."""
    members, times = clusters.members, clusters.members.shape[-1]
    span = times - members.argmax(axis=-1) - members[..., ::-1].argmax(axis=-1)
    with np.errstate(divide="ignore"):
        rarity = 1 / clusters.support + (STEADY * times) ** -2  # support grows as the square of the size
    cost: Floats = np.log(rarity / np.sqrt(span), dtype=np.float32)
    return cost


def _worst_defeats(grid: Grid, representatives: list[Floats], clusters: Clusters) -> Floats:
    """The best-continuation tournament: by how much each candidate lost its worst match.

    Where two candidates differ in part, the one with an edge along that part's outline holds an object.
    """
    support = clusters.support
    entered = support > 0
    entered &= entered.sum(axis=-1, keepdims=True) > 1
    number = np.cumsum(entered).reshape(entered.shape) - 1
    row, col, a, b = np.nonzero(np.triu(entered[..., :, None] & entered[..., None, :], 1))
    quarters = [grid.pixels(quarter[entered]) for quarter in representatives]
    margin, agreement = _tournament.play(
        np.block([quarters[:2], quarters[2:]]),
        np.stack([number[row, col, a], number[row, col, b]], axis=1),
        LEAST_DIFFERENCE**2 + NOISE_MARGIN * clusters.noise[row, col],
        CLOSE_SLACK + CLOSE_MARGIN * clusters.noise[row, col],
        EDGE,
    )
    defeats = np.zeros((*support.shape, support.shape[-1]), np.float32)
    defeats[row, col, a, b] = margin * np.minimum(agreement / COMMON_GROUND, 1)
    defeats -= defeats.swapaxes(-1, -2)
    sizes, times = clusters.members.sum(axis=-1, dtype=np.float32), clusters.members.shape[-1]
    sizes = np.minimum(sizes, np.sqrt(support))  # flat patches count for less
    standing = np.minimum(sizes / (1 + GLIMPSED * times), 1)
    worst: Floats = (defeats * standing[..., None, :]).max(axis=-1)
    return worst


def _seams(representatives: list[Floats], clusters: Clusters) -> tuple[NDArray[np.intp], Floats]:
    """Each footprint's neighbours, and the seamlessness test: each candidate's cost beside each of theirs."""
    members, noise = clusters.members.astype(np.float32), clusters.noise
    rows, cols, count, _ = members.shape
    number = np.arange(rows * cols).reshape(rows, cols)
    neighbours = np.full((rows, cols, 4), -1, np.intp)
    seams = np.zeros((rows, cols, 4, count, count), np.float32)
    across = np.s_[:, :-1], np.s_[:, 1:], ((1, 0), (3, 2))
    down = np.s_[:-1, :], np.s_[1:, :], ((2, 0), (3, 1))
    for side, (ours, theirs, overlap) in enumerate([across, down]):
        ssd = sum(_ssd(representatives[a][ours], representatives[b][theirs]) for a, b in overlap) / 2
        tolerance = SEAM_SLACK + (noise[ours] + noise[theirs])[..., None, None] / 2
        disjoint = members[ours] @ members[theirs].swapaxes(-1, -2) == 0  # the time-intersection heuristic
        cost = SEAM_WEIGHT * np.log1p(ssd / tolerance) + DISJOINT_COST * disjoint
        neighbours[ours][:, :, side], neighbours[theirs][:, :, side + 2] = number[theirs], number[ours]
        seams[ours][:, :, side], seams[theirs][:, :, side + 2] = cost, cost.swapaxes(-1, -2)
    return neighbours.reshape(-1, 4), seams.reshape(-1, 4, count, count)


def _ssd(a: Floats, b: Floats) -> Floats:
    """Between each of `(..., count, length)` and each of the other's (eq. 7)."""
    ssd: Floats = energy(a)[..., :, None] + energy(b)[..., None, :] - 2 * a @ b.swapaxes(-1, -2)
    return np.maximum(ssd, 0)
