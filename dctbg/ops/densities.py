"""How the correlation of two patches is distributed in theory (eq. 2 and 3 of Ardö and Åström).

With its mean gone, a patch of d pixels is a vector of n = d - 1 dimensions, and a correlation c is the
cosine of the angle between two. An unrelated patch points in any direction alike, so

    mismatch(c) = Γ(n/2) / (√π Γ((n-1)/2)) · (1 - c²)^((n-3)/2)

A matching patch is the known one, of length l noise deviations, plus white noise. Its density at radius r
is that of noise alone times exp(rlc - l²/2). The radius of noise alone is χ distributed, so

    match(c | l) = mismatch(c) · E[exp(rlc - l²/2)],  r ~ χ(n)
"""

from math import lgamma, log, pi

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Where the integrand of that expectation is sampled, in widths from its peak. Its left tail is the longer.
_NODE_SPACING = 0.5
_NODES = np.arange(-14, 7, _NODE_SPACING)


def mismatch_density(correlation: ArrayLike, pixels: int = 64) -> NDArray[np.float64]:
    """The density of the correlation between a patch and an unrelated one of white noise."""
    return np.exp(_log_mismatch_density(correlation, pixels))


def match_density(correlation: ArrayLike, snr: ArrayLike, pixels: int = 64) -> NDArray[np.float64]:
    """The density of the correlation between a patch and a noisy copy of it."""
    return np.exp(_log_mismatch_density(correlation, pixels) + log_match_odds(correlation, snr, pixels))


def log_match_odds(correlation: ArrayLike, snr: ArrayLike, pixels: int) -> NDArray[np.float64]:
    """log(match / mismatch), by the trapezoid rule over log r, where the integrand is nearly a Gaussian."""
    n = _dimensions(pixels)
    length = np.asarray(snr, np.float64)
    pull = length * np.asarray(correlation, np.float64)
    peak = np.sqrt(n) * np.exp(np.arcsinh(pull / (2 * np.sqrt(n))))  # solves r² - pull·r = n
    width = 1 / np.sqrt(peak**2 + n)
    area = np.zeros(np.shape(peak))
    for node in _NODES:
        stretch = np.expm1(node * width)
        area += np.exp(n * (node * width - stretch) - (peak * stretch) ** 2 / 2)
    log_top = n * np.log(peak) + peak**2 / 2 - n - length**2 / 2
    log_chi_scale = (n / 2 - 1) * log(2) + lgamma(n / 2)
    odds: NDArray[np.float64] = log_top + np.log(area * width * _NODE_SPACING) - log_chi_scale
    return odds


def _log_mismatch_density(correlation: ArrayLike, pixels: int) -> NDArray[np.float64]:
    n = _dimensions(pixels)
    sine_squared = np.maximum(1 - np.asarray(correlation, np.float64) ** 2, np.finfo(np.float64).tiny)
    return lgamma(n / 2) - lgamma((n - 1) / 2) - log(pi) / 2 + (n - 3) / 2 * np.log(sine_squared)


def _dimensions(pixels: int) -> int:
    if pixels < 3:
        raise ValueError(f"a patch needs at least 3 pixels, not {pixels}")
    return pixels - 1
