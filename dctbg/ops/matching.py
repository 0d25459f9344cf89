"""Ardö and Åström's Bayesian patch match: how likely is it that two patches show the same thing?"""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dctbg.ops import _blocks
from dctbg.ops.densities import log_match_odds
from dctbg.storage import load_arrays, save_arrays

_FORMAT = "match table", 1
_SNR_LIMIT = 1e6  # past it the answer is 0 or 1, and the arithmetic loses its precision


@dataclass(frozen=True, eq=False, repr=False)
class MatchTable:
    """Two histograms over signal-to-noise ratio and correlation, learned from 8x8 blocks of real video."""

    matches: NDArray[np.float64]
    """How often blocks fell in each bin when compared with their own background."""
    mismatches: NDArray[np.float64]
    """The same when compared with the background of another place."""

    def __post_init__(self) -> None:
        for counts in self.matches, self.mismatches:
            if counts.shape != _blocks.TABLE_SHAPE or not np.all((counts > 0) & np.isfinite(counts)):
                raise ValueError(f"a match table holds positive counts in the shape {_blocks.TABLE_SHAPE}")

    @staticmethod
    @cache
    def default() -> "MatchTable":
        """The table that ships with dctbg."""
        return MatchTable.load(Path(__file__).with_name("default_table.npz"))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "MatchTable":
        with load_arrays(path, *_FORMAT) as arrays:
            return MatchTable(arrays["matches"].astype(np.float64), arrays["mismatches"].astype(np.float64))

    def save(self, path: str | os.PathLike[str]) -> None:
        save_arrays(path, *_FORMAT, {"matches": self.matches, "mismatches": self.mismatches})

    @staticmethod
    def histogram(correlation: ArrayLike, snr: ArrayLike) -> NDArray[np.float64]:
        """Count samples into a table's bins."""
        rows, cols = _blocks.TABLE_SHAPE
        counts = np.bincount(_cells(*_checked(correlation, snr)).ravel(), minlength=rows * cols)
        return counts.reshape(rows, cols).astype(np.float64)

    @property
    def log_odds(self) -> NDArray[np.float64]:
        """Each bin's log-odds of a match, with equal priors (eq. 9). Flat blocks, in row 0, say nothing."""
        odds: NDArray[np.float64] = np.log(self.matches) - np.log(self.mismatches)
        odds[0] = 0
        return odds


def match_probability(
    correlation: ArrayLike, snr: ArrayLike, *, table: MatchTable | None = None, pixels: int = 64
) -> NDArray[np.float64]:
    """The probability that two patches with this correlation match, given even odds beforehand.

    `snr` is the patch's `sqrt(energy)` over the standard deviation of the noise in one pixel. The answer
    comes from `table` if there is one, and else from the theory for patches of `pixels` pixels.
    """
    correlation, snr = _checked(correlation, snr)
    if table is None:
        log_odds = log_match_odds(correlation, snr, pixels)
    elif pixels == 64:
        log_odds = table.log_odds.ravel()[_cells(correlation, snr)]
    else:
        raise ValueError("a table describes patches of 64 pixels: give either table or pixels")
    probability: NDArray[np.float64] = np.exp(-np.logaddexp(0, -log_odds))
    return probability


def _checked(correlation: ArrayLike, snr: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    correlation, snr = np.broadcast_arrays(np.asarray(correlation, np.float64), np.asarray(snr, np.float64))
    if not np.all(np.abs(correlation) <= 1 + 1e-6):
        raise ValueError("a correlation must be from -1 to 1")
    if not np.all(snr >= 0):
        raise ValueError("a signal-to-noise ratio must be 0 or more")
    return np.clip(correlation, -1, 1), np.minimum(snr, _SNR_LIMIT)


def _cells(correlation: NDArray[np.float64], snr: NDArray[np.float64]) -> NDArray[np.int32]:
    return _blocks.table_cells(correlation.ravel(), snr.ravel()).reshape(correlation.shape)
