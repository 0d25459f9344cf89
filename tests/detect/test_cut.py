import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from dctbg.detect._cut import minimum_cut


def scipy_cut(evidence, weight):
    """What the source still reaches after SciPy's maximum flow: the smallest of the best foregrounds."""
    nodes = np.arange(evidence.size).reshape(evidence.shape)
    source, sink = evidence.size, evidence.size + 1
    gains = evidence.ravel().astype(np.int32)
    one = np.r_[nodes[:, :-1].ravel(), nodes[:-1].ravel()]
    other = np.r_[nodes[:, 1:].ravel(), nodes[1:].ravel()]
    tails = np.r_[one, other, np.where(gains > 0, source, nodes.ravel())]
    heads = np.r_[other, one, np.where(gains > 0, nodes.ravel(), sink)]
    capacities = np.r_[np.full(2 * len(one), weight), np.abs(gains)].astype(np.int32)
    graph = sparse.csr_matrix((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    residual = graph - maximum_flow(graph, source, sink).flow
    reached = breadth_first_order(residual > 0, source, return_predecessors=False)
    return np.isin(nodes, reached)


def white(rng, shape, weight):
    return rng.normal(rng.normal(0, 0.3), rng.choice([0.3, 1, 3]), shape) * (weight + 1)


def blobs(rng, shape, weight):
    field = ndimage.gaussian_filter(rng.normal(size=shape), 3)
    return field * rng.choice([1, 5, 30]) * (weight + 1) + 0.3 * white(rng, shape, weight)


def ties(rng, shape, weight):
    return rng.integers(-4, 5, shape) * weight


def mostly_unsure(rng, shape, weight):
    return 3 * white(rng, shape, weight) * (rng.random(shape) < 0.05)


def extremes(rng, shape, weight):
    return rng.choice([-32768, -1, 0, 1, 32767], shape)


@pytest.mark.parametrize("kind", [white, blobs, ties, mostly_unsure, extremes])
@pytest.mark.parametrize("weight", [0, 1, 256, 2000])
def test_equals_scipy_maximum_flow(cpu_level, kind, weight):
    rng = np.random.default_rng(weight)
    for shape in (1, 1), (1, 9), (7, 1), (2, 2), (5, 6), (15, 20), (30, 41):
        grids = np.int16(np.clip([kind(rng, shape, weight) for _ in range(4)], -32768, 32767))
        for evidence, labels in zip(grids, minimum_cut(grids, weight), strict=True):
            np.testing.assert_array_equal(labels, scipy_cut(evidence, weight))


def test_a_wide_weak_region_stands_only_if_it_outweighs_its_outline():
    evidence = np.full((2, 135, 240), -2000, np.int16)
    evidence[0, 10:110, 10:110] = 9
    evidence[1, 10:110, 10:110] = 11  # 100 x 100 x 11 > 400 x 256
    labels = minimum_cut(evidence, 256)
    assert not labels[0].any()
    np.testing.assert_array_equal(labels[1], evidence[1] > 0)


def test_a_weight_that_would_overflow_is_refused():
    with pytest.raises(ValueError, match="edge weight"):
        minimum_cut(np.zeros((1, 2, 2), np.int16), 2001)
