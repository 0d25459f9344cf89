import numpy as np
import pytest
from scipy.fft import idctn

from dctbg import ops

BLOCK = (-2, -1)


def pixels(blocks):
    return idctn(np.float64(blocks), axes=BLOCK, norm="ortho")


def centred(blocks):
    return pixels(blocks) - pixels(blocks).mean(BLOCK, keepdims=True)


@pytest.mark.parametrize(
    ("dtype", "limit"),
    [
        ("i1", 127),
        ("i2", 2048),
        ("i2", 2050),
        ("i2", 32767),
        (">i2", 99),
        ("i4", 10**6),
        ("f4", 9),
        ("f8", 9),
    ],
)
def test_each_operator_equals_its_pixel_form(cpu_level, dtype, limit):
    a, b = np.random.default_rng(0).uniform(-limit, limit, (2, 5, 7, 8, 8)).astype(dtype)
    a[0, 0], b[0, 0] = limit, -limit  # the largest sums
    pearson = [np.corrcoef(x, y)[0, 1] for x, y in zip(*pixels([a, b]).reshape(2, -1, 64), strict=True)]

    assert ops.remove_mean(a).dtype == a.dtype
    np.testing.assert_allclose(pixels(ops.remove_mean(a)), centred(a), atol=limit * 1e-12)
    np.testing.assert_allclose(ops.energy(a), np.sum(centred(a) ** 2, BLOCK), rtol=1e-12)
    np.testing.assert_allclose(ops.correlate(a, b).ravel(), pearson, atol=1e-12)
    np.testing.assert_allclose(ops.ssd(a, b), np.sum((pixels(a) - pixels(b)) ** 2, BLOCK), rtol=1e-12)


def test_correlation_ignores_gain_and_offset():
    a = np.random.default_rng(0).normal(size=(50, 8, 8))
    relit = 0.3 * a
    relit[:, 0, 0] += 1000
    assert np.all((ops.correlate(a, relit) > 1 - 1e-12) & (ops.correlate(a, relit) <= 1))
    np.testing.assert_allclose(ops.correlate(a, -relit), -1)


@pytest.mark.parametrize("dtype", [np.int16, np.float64])
def test_a_flat_block_correlates_with_nothing(dtype):
    flat, textured = np.zeros((8, 8), dtype), np.ones((8, 8), dtype)
    flat[0, 0] = 800
    assert ops.energy(flat) == ops.correlate(flat, textured) == ops.correlate(flat, flat) == 0


@pytest.mark.parametrize("other", [(), (1, 1), (4,), (3, 1), (2, 1, 1), (0, 1, 1)])
def test_pairs_broadcast(other):
    rng = np.random.default_rng(0)
    a = rng.integers(-99, 99, (4, 3, 8, 8), np.int16).swapaxes(0, 1)
    b = rng.integers(-99, 99, (*other, 8, 8), np.int16)
    expected = np.sum((a - np.float64(b)) ** 2, BLOCK)
    np.testing.assert_array_equal(ops.ssd(a, b), expected, strict=True)
    np.testing.assert_array_equal(ops.ssd(b, a), expected, strict=True)


def test_remove_mean_leaves_its_input_alone():
    blocks = np.ones((2, 8, 8), np.int16)
    assert ops.remove_mean(blocks).sum() == 126
    assert blocks.sum() == 128


def test_what_is_not_blocks_is_refused():
    with pytest.raises(ValueError, match=r"\(\.\.\., 8, 8\)"):
        ops.energy(np.zeros((16, 16)))
    with pytest.raises(TypeError, match="real numbers"):
        ops.energy(np.zeros((8, 8), complex))
    with pytest.raises(ValueError, match="broadcast"):
        ops.ssd(np.zeros((2, 8, 8)), np.zeros((3, 8, 8)))
