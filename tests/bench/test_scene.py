import io

import numpy as np
import pytest
from PIL import Image, JpegImagePlugin

from dctbg.bench.scene import Scene


def test_a_frame_depends_only_on_the_seed_and_its_index():
    played = list(Scene(96, 64, seed=1).frames(4))
    assert Scene(96, 64, seed=1).jpeg(3) == played[3].data
    assert Scene(96, 64, seed=2).jpeg(3) != played[3].data


def test_the_mask_marks_what_differs_from_the_background():
    scene = Scene(320, 240, clouds=0, noise=0)
    change = np.abs(scene.pixels(10).astype(int) - scene.background).max(axis=2)
    mask = scene.mask(10)
    assert np.mean(change[mask] > 0) > 0.99
    assert np.mean(change[~mask] > 0) < 0.03  # soft edges and cast shadows


def test_with_an_arrival_time_traffic_passes_once():
    scene = Scene(160, 120, arrival=2, fps=10)
    assert [scene.mask(index).any() for index in (0, 20, 22, 300)] == [False, False, True, False]


def test_clouds_and_noise_have_the_strength_asked_for():
    noisy = Scene(160, 120, vehicles=0, walkers=0, clouds=0, noise=3)
    assert np.std(noisy.pixels(5).astype(int) - noisy.background) == pytest.approx(3, rel=0.05)
    cloudy = Scene(160, 120, vehicles=0, walkers=0, clouds=0.4, noise=0)
    light = cloudy.pixels(5).sum(axis=2) / cloudy.background.sum(axis=2)
    assert np.percentile(light, [2, 98]) == pytest.approx([0.6, 1], abs=0.05)


@pytest.mark.parametrize("size", [(1, 1), (37, 201), (150, 21)])
def test_any_size_and_coding(size):
    picture = Image.open(io.BytesIO(Scene(*size).jpeg(0, sampling="4:2:2", restart=2, optimize=True)))
    assert (picture.size, JpegImagePlugin.get_sampling(picture)) == (size, 1)
