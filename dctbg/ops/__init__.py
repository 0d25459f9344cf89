"""Operators on DCT blocks. They run the same kernels as the detector."""

from dctbg.ops.blocks import correlate, energy, remove_mean, ssd
from dctbg.ops.densities import match_density, mismatch_density
from dctbg.ops.matching import MatchTable, match_probability
from dctbg.ops.quantile import RecursiveQuantile, std_from_quartiles

__all__ = [
    "MatchTable",
    "RecursiveQuantile",
    "correlate",
    "energy",
    "match_density",
    "match_probability",
    "mismatch_density",
    "remove_mean",
    "ssd",
    "std_from_quartiles",
]
