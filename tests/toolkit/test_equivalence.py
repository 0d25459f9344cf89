"""Operators on our coefficients against plain sums on pixels that jpeglib and SciPy provide."""

import numpy as np
import pytest
from scipy import fft

from dctbg import ops, read_dct
from dctbg.bench.scene import Scene
from dctbg.ops.equivalence import BLOCK_BOUND, PIXEL_BOUND, Verifier

pytestmark = pytest.mark.usefixtures("cpu_level")

SCENE = Scene(160, 120)


@pytest.fixture(params=[(20, "4:2:0"), (75, "4:2:2"), (95, "gray"), (100, "4:4:4")], ids=str)
def jpegs(request):
    quality, sampling = request.param
    return [SCENE.jpeg(index, quality=quality, sampling=sampling) for index in (0, 10)]


def inverse(blocks):
    return fft.idctn(blocks.astype(float), axes=(-2, -1), norm="ortho").reshape(-1, 64)


def ours(jpeg):
    return read_dct(jpeg).dequantized("Y").reshape(-1, 8, 8)


def centred(pixels):
    return pixels - pixels.mean(axis=1, keepdims=True)


def length(vectors):
    return np.linalg.norm(vectors, axis=1)


def pearson(first, second):
    return np.array([np.corrcoef(pair)[0, 1] for pair in zip(first, second, strict=True)])


def test_equal_to_floating_point_precision_on_unrounded_pixels(jpegs, by_jpeglib):
    a, b = map(ours, jpegs)
    x, y = (inverse(image.Y * image.qt[0].astype(int)) + 128 for image in map(by_jpeglib, jpegs))
    np.testing.assert_allclose(inverse(ops.remove_mean(a)), centred(x), atol=1e-10)
    np.testing.assert_allclose(ops.energy(a), 64 * x.var(axis=1), rtol=1e-12, atol=1e-10)
    np.testing.assert_allclose(ops.ssd(a, b), length(x - y) ** 2, rtol=1e-12, atol=1e-10)
    flat = (np.ptp(x, axis=1) < 1e-9) | (np.ptp(y, axis=1) < 1e-9)
    np.testing.assert_allclose(ops.correlate(a, b)[~flat], pearson(x[~flat], y[~flat]), atol=1e-12)
    assert not ops.correlate(a, b)[flat].any()


def test_within_the_derived_bounds_on_decoded_pixels(jpegs, by_jpeglib):
    planes = (by_jpeglib(jpeg, gray_pixels=True).astype(float) for jpeg in jpegs)
    x, y = (plane.reshape(15, 8, 20, 8).swapaxes(1, 2).reshape(-1, 64) for plane in planes)
    unclipped = ~np.isin(np.hstack([x, y]), [0, 255]).any(axis=1)
    a, b, x, y = (values[unclipped] for values in (*map(ours, jpegs), x, y))
    assert len(a) > 250
    assert np.abs(inverse(a) + 128 - x).max() <= PIXEL_BOUND
    assert length(inverse(ops.remove_mean(a)) - centred(x)).max() <= BLOCK_BOUND
    assert np.abs(np.sqrt(ops.energy(a)) - length(centred(x))).max() <= BLOCK_BOUND
    assert np.abs(np.sqrt(ops.ssd(a, b)) - length(x - y)).max() <= 2 * BLOCK_BOUND

    textured = np.minimum(length(centred(x)), length(centred(y))) > BLOCK_BOUND
    a, b, x, y = (values[textured] for values in (a, b, x, y))
    assert len(a) > 100
    bound = np.arcsin(BLOCK_BOUND / length(centred(x))) + np.arcsin(BLOCK_BOUND / length(centred(y)))
    assert (np.abs(np.arccos(ops.correlate(a, b)) - np.arccos(pearson(x, y))) <= bound).all()


def test_the_verifier_holds_in_every_layout(made_up, layout):
    verifier = Verifier()
    verifier.add(made_up(*layout).to_bytes())
    assert all(result.holds and result.blocks >= 23 for result in vars(verifier).values())


def test_clipped_blocks_are_compared_only_as_pixels(by_pillow):
    verifier = Verifier()
    verifier.add(by_pillow(np.random.default_rng(0).integers(0, 2, (600, 640), np.uint8) * 255, quality=40))
    assert (verifier.pixels.holds, verifier.pixels.blocks, verifier.energy.blocks) == (True, 75 * 80, 0)
