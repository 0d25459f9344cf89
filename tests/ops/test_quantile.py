import numpy as np
import pytest

from dctbg import ops

# The RQ columns of Table I in Ardö and Åström: the estimates of a (mean, deviation), by share of foreground.
FOREGROUND = np.array([0, 0.01, 0.1, 0.3])[:, None]
TABLE_I = {
    (80, 4): ([79.99, 79.88, 80.24, 80.69], [3.99, 3.98, 4.55, 6.54]),
    (170, 6): ([170.10, 169.85, 169.56, 168.89], [6.00, 6.02, 6.74, 9.43]),
}


def test_reproduces_table_one_of_the_paper():
    rng = np.random.default_rng(0)
    lower, median, upper = estimators = [ops.RecursiveQuantile(q, c_min=0.02) for q in (0.25, 0.5, 0.75)]
    for (mean, deviation), (means, deviations) in TABLE_I.items():
        shape = (30_000 if mean == 80 else 70_000, 4, 8)  # time to follow the jump; 8 runs a case
        covered = rng.random(shape) < FOREGROUND
        for sample in np.where(covered, rng.uniform(0, 255, shape), rng.normal(mean, deviation, shape)):
            for estimator in estimators:
                estimator.update(sample)
        spread = ops.std_from_quartiles(lower.value, upper.value)
        np.testing.assert_allclose(median.value.mean(1), means, atol=0.35)
        np.testing.assert_allclose(spread.mean(1), deviations, rtol=0.06)


@pytest.mark.parametrize("quantile", [0.05, 0.5, 0.9])
def test_converges_to_any_quantile(quantile):
    estimator = ops.RecursiveQuantile(quantile, c0=20, c_min=0)
    for sample in np.random.default_rng(0).exponential(size=(5000, 50)):
        estimator.update(sample)
    assert estimator.value.mean() == pytest.approx(-np.log(1 - quantile), rel=0.03)


def test_steps_follow_the_control_sequence_and_stop_at_the_sample():
    estimator, seen = ops.RecursiveQuantile(0.25, c0=24, c_min=6), []
    for sample in 10, 99, -99, 99, 99, 9:
        estimator.update(sample)
        seen.append(float(estimator.value))
    assert seen == [10, 13, 7, 8.5, 10, 9]


def test_nan_is_a_missing_sample():
    estimator = ops.RecursiveQuantile()
    estimator.update([1, np.nan])
    estimator.update([np.nan, 2])
    assert estimator.value.tolist() == [1, 2]


def test_mistakes_are_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        ops.RecursiveQuantile(50)
    estimator = ops.RecursiveQuantile()
    estimator.update([1, 2, 3])
    with pytest.raises(ValueError, match="shape"):
        estimator.update([1, 2])
