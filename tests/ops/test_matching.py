import numpy as np
import pytest
from scipy import integrate, stats

from dctbg import ops

GRID = np.linspace(-1, 1, 20_001)


def simulate(pixels, snr, count=20_000):
    """The correlations of a patch with noisy copies of it, and with unrelated patches."""
    rng = np.random.default_rng(pixels)
    patch = rng.normal(size=pixels)
    patch = (patch - patch.mean()) / np.linalg.norm(patch - patch.mean())
    others = rng.normal(size=(2, count, pixels))
    others[0] += snr * patch
    others -= others.mean(-1, keepdims=True)
    return others @ patch / np.linalg.norm(others, axis=-1)


@pytest.mark.parametrize("pixels", [4, 16, 64, 256])
@pytest.mark.parametrize("snr", [0.5, 3, 12])
def test_both_densities_agree_with_simulation(pixels, snr):
    densities = ops.match_density(GRID, snr, pixels), ops.mismatch_density(GRID, pixels)
    for density, samples in zip(densities, simulate(pixels, snr), strict=True):
        cumulative = integrate.cumulative_trapezoid(density, GRID, initial=0)
        assert cumulative[-1] == pytest.approx(1, abs=1e-4)
        assert stats.kstest(np.interp(samples, GRID, cumulative), "uniform").pvalue > 0.001


def test_the_theory_gives_calibrated_probabilities():
    probability = ops.match_probability(simulate(16, 2, 100_000), 2, pixels=16)
    for low in np.arange(0, 1, 0.2):
        chosen = (low <= probability) & (probability < low + 0.2)
        assert chosen[0].sum() / chosen.sum() == pytest.approx(probability[chosen].mean(), abs=0.02)


def test_a_table_learned_from_simulation_agrees_with_the_theory():
    matches, mismatches = simulate(64, 2.5)
    table = ops.MatchTable(*(1 + ops.MatchTable.histogram(c, 2.5) for c in (matches, mismatches)))
    learned = ops.match_probability(matches, 2.5, table=table)
    assert np.corrcoef(learned, ops.match_probability(matches, 2.5))[0, 1] > 0.8
    assert ops.match_probability(0.9, 100, table=table) == 0.5  # a bin that nothing fell in


@pytest.mark.parametrize("learned", [False, True])
def test_structure_brings_certainty(learned):
    table = ops.MatchTable.default() if learned else None
    np.testing.assert_allclose(ops.match_probability([-1, 0, 1], 0, table=table), 0.5)
    assert ops.match_probability(0.99, 60, table=table) > 0.9
    assert ops.match_probability(0.1, 60, table=table) < 0.1
    assert np.isfinite(ops.match_probability([[-1], [0], [1]], [1e-9, 1e9, np.inf], table=table)).all()


def test_a_table_survives_saving(tmp_path):
    ops.MatchTable.default().save(tmp_path / "table")
    loaded = ops.MatchTable.load(tmp_path / "table")
    np.testing.assert_array_equal(loaded.log_odds, ops.MatchTable.default().log_odds)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"correlation": 1.5, "snr": 1}, "from -1 to 1"),
        ({"correlation": np.nan, "snr": 1}, "from -1 to 1"),
        ({"correlation": 0, "snr": -1}, "0 or more"),
        ({"correlation": 0, "snr": 1, "pixels": 2}, "at least 3"),
    ],
)
def test_mistakes_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        ops.match_probability(**arguments)
