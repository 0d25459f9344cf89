import numpy as np
import pytest
from scipy import ndimage

from dctbg.detect._regions import connected_regions


@pytest.mark.parametrize("density", [0, 0.1, 0.4, 0.6, 1])
@pytest.mark.parametrize("shape", [(1, 1), (1, 12), (9, 1), (30, 41)])
def test_equals_scipy_labels(shape, density):
    rng = np.random.default_rng(0)
    for _ in range(10):
        labels, changed = rng.random(shape) < density, rng.random(shape) < 0.5
        expected, _ = ndimage.label(labels, np.ones((3, 3)))
        runs, regions = connected_regions(labels, changed)

        numbered = np.zeros(shape, int)
        for row, start, stop, region in runs:
            numbered[row, start:stop] = region + 1
        np.testing.assert_array_equal(numbered, expected)

        for number, (region, (rows, cols)) in enumerate(
            zip(regions.tolist(), ndimage.find_objects(expected), strict=True), 1
        ):
            box = [cols.start, rows.start, cols.stop - cols.start, rows.stop - rows.start]
            assert region[:4] == [8 * blocks for blocks in box]
            assert region[4:6] == [np.sum(expected == number), np.sum(changed[expected == number])]


def test_the_most_runs_that_a_grid_can_hold():
    stripes = np.tile(np.arange(7) % 2 == 0, (5, 1))
    runs, regions = connected_regions(stripes, stripes)
    assert (len(runs), len(regions)) == (20, 4)
