"""The fitted weights of the two networks, and their fixed-point form.

Activations are in 1024ths and weights in 8192ths, so the high half of their product is in 128ths.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dctbg.storage import load_arrays, save_arrays

LARGEST_WEIGHT = 3.99
_WEIGHT_UNIT, _SUM_UNIT = 8192, 128
_FORMAT = "network weights", 1
DEFAULT_PATH = Path(__file__).with_name("weights.npz")

Layer = tuple[NDArray[Any], NDArray[Any]]
"""Weights by (input, channel), and a bias by channel."""


def fixed_point(layers: list[Layer]) -> NDArray[np.int16]:
    """The `Weights` struct of _network.pxd, from its layers in order."""
    parts = []
    for weights, bias in layers:
        truncation = len(weights) / 3  # each product that is not 0 loses half a unit
        parts += [weights.ravel() * _WEIGHT_UNIT, bias * _SUM_UNIT + truncation]
    values: NDArray[np.int16] = np.rint(np.concatenate(parts)).astype(np.int16)
    return values


@dataclass(frozen=True)
class Networks:
    cells: NDArray[np.int16]
    """Decides how much of each cell is foreground."""
    edges: NDArray[np.int16]
    """Decides on the pixels of the blocks on an outline."""

    def save(self, path: Path) -> None:
        save_arrays(path, *_FORMAT, {"cells": self.cells, "edges": self.edges})

    @classmethod
    def load(cls, path: Path) -> Self:
        with load_arrays(path, *_FORMAT) as arrays:
            return cls(arrays["cells"], arrays["edges"])


@cache
def default_networks() -> Networks:
    return Networks.load(DEFAULT_PATH)
