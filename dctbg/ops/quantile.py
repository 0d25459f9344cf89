"""Running quantiles in constant memory (eq. 5 to 8 of Ardö and Åström)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dctbg.ops import _blocks

NORMAL_QUARTILE_RANGE = 1.3489795003921634
"""The distance between a normal distribution's quartiles, in standard deviations."""


class RecursiveQuantile:
    """One quantile of each element of a stream of arrays.

    Sample number t moves the estimate towards itself by a share of `max(c0 / t, c_min)`. Choose `c0` a few
    times the spread of the data. A larger `c_min` follows change faster; with 0 the estimate converges.
    """

    def __init__(self, quantile: float = 0.5, *, c0: float = 512.0, c_min: float = 0.02) -> None:
        if not 0 < quantile < 1:
            raise ValueError(f"the quantile must be between 0 and 1, not {quantile}")
        if not (c0 >= 0 and c_min >= 0):
            raise ValueError("c0 and c_min must not be negative")
        self.quantile, self.c0, self.c_min = quantile, c0, c_min
        self.count = 0
        """How many samples it has taken."""
        self._estimate = np.array(np.nan)

    def update(self, sample: ArrayLike) -> None:
        """Take one more array, of the same shape as the first. Elements that are NaN are passed over."""
        sample = np.asarray(sample, np.float64)
        if self.count == 0:
            self._estimate = np.full(sample.shape, np.nan)
        elif sample.shape != self._estimate.shape:
            raise ValueError(f"the samples have the shape {self._estimate.shape}, not {sample.shape}")
        self.count += 1
        step = max(self.c0 / self.count, self.c_min)
        up, down = self.quantile * step, (1 - self.quantile) * step
        _blocks.quantile_step(self._estimate.reshape(-1), sample.ravel(), up, down)

    @property
    def value(self) -> NDArray[np.float64]:
        """The estimate; NaN before the first sample."""
        return self._estimate.copy()


def std_from_quartiles(lower: ArrayLike, upper: ArrayLike) -> NDArray[np.float64]:
    """The standard deviation of normal data with these 25% and 75% quantiles. Outliers barely move it."""
    return (np.asarray(upper, np.float64) - np.asarray(lower, np.float64)) / NORMAL_QUARTILE_RANGE
