"""Camera noise, and the chi-square limits that follow from it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dctbg.background.grid import Floats

CONFIDENCE_SIGMAS = 4.265  # the paper's confidence of 0.99999, as a normal quantile
MAD_OF_NORMAL = 0.6745
FLOOR = 1.0  # rounding and quantisation can hide all noise
CALM_SHARE = 0.1  # of the frames must resemble another, in most cells
CALM_BIAS = 1.5  # calm pairs understate the noise, and so does a MAD of quantised values
LOCAL_SHARE = 0.03
LOCAL_TIMES = 16


def chi_square_limit(freedom: int) -> float:
    """The chi-square quantile at the paper's confidence, by Wilson and Hilferty's approximation."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance + CONFIDENCE_SIGMAS * math.sqrt(variance)) ** 3


def mad_variance(differences: NDArray[Any]) -> NDArray[Any]:
    """The variance along the first axis, from the median absolute deviation (eq. 1 and 2)."""
    deviation = quantile(np.abs(differences - quantile(differences, 0.5)), 0.5)
    return np.asarray((deviation / MAD_OF_NORMAL) ** 2)


def quantile(values: NDArray[Any], share: float) -> NDArray[Any]:
    """Along the first axis. NumPy's own imports numpy.ma, which is slow beside an opening's estimate."""
    return np.asarray(np.sort(values, axis=0)[int(share * len(values))])


def camera_noise(patches: Floats, ssd: Floats) -> float:
    """The SSD between two patches that show the same thing, from each cell's calm pairs of frames.

    The paper takes the MAD over all frames that follow each other, which fails where most of them differ.
    """
    times = ssd.shape[-1]
    ssd, patches = ssd.reshape(-1, times, times), patches.reshape(-1, times, patches.shape[-1])
    cells = np.arange(len(ssd))
    calm = np.argsort(ssd.min(axis=1), axis=1)[:, int(CALM_SHARE * times)]
    differences = patches[cells, calm] - patches[cells, ssd[cells, calm].argmin(axis=1)]
    return float(mad_variance(differences).sum()) * CALM_BIAS + FLOOR


def local_noise(ssd: Floats, camera: float) -> Floats:
    """As `camera_noise`, for each footprint: more where nothing ever repeats closely, as on water."""
    rows, cols, times, _ = ssd.shape
    closest = quantile(np.moveaxis(ssd.min(axis=2), 2, 0), LOCAL_SHARE)
    padded = np.pad(closest, 1, "edge")
    around = quantile(np.stack([padded[y : y + rows, x : x + cols] for y, x in np.ndindex(3, 3)]), 0.5)
    # In a few frames, nothing may repeat because the background was seen only once.
    noise: Floats = np.clip(around, camera, None if times >= LOCAL_TIMES else 2 * camera)
    return noise
