"""The integer network against the same network in floating point, run densely by SciPy."""

import numpy as np
import pytest
from scipy.ndimage import correlate

from dctbg.detect.cues._model import CueModel
from dctbg.detect.cues._network import Network
from dctbg.detect.cues.weights import Networks, fixed_point


def dense(layers, places, cues):
    rows, cols = places.T
    grid = np.zeros((rows.max() + 1, cols.max() + 1, 16))
    grid[rows, cols] = np.maximum(cues @ layers[0][0] + layers[0][1], 0)
    for number, (spatial, mixing) in enumerate(zip(layers[1::2], layers[2::2], strict=True)):
        reach = 1 + number % 2
        kernels = np.zeros((2 * reach + 1, 2 * reach + 1, 16))
        kernels[::reach, ::reach] = spatial[0].reshape(3, 3, 16)
        gathered = np.dstack([correlate(grid[..., k], kernels[..., k], mode="constant") for k in range(16)])
        mixed = np.maximum(gathered[rows, cols] + spatial[1], 0) @ mixing[0] + mixing[1]
        grid[rows, cols] = np.maximum(grid[rows, cols] + mixed, 0)
    return mixed


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_equals_floating_point(frames, cpu_level, rounds):
    rng = np.random.default_rng(rounds)
    layers = [(rng.normal(0, n**-0.5, (n, 16)), rng.normal(0.2, 0.2, 16)) for n in [24, *[9, 16] * rounds]]
    model = CueModel(Networks(fixed_point(layers), fixed_point(layers)))
    for frame in frames:
        model.step(frame.data, frame.time, False)
    places, cues, outputs = model.cell_network.last_visit()
    expected = dense(layers, places, cues / 1024)
    assert len(places) > 50
    assert expected.std() > 0.3
    np.testing.assert_allclose(outputs / 128, expected, atol=0.2)


def test_weights_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="another network"):
        Network(np.zeros(1000, np.int16))
