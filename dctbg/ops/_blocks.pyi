from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE_SHAPE: tuple[int, int]
ENERGY: int
CORRELATION: int
SSD: int

def remove_mean(blocks: NDArray[Any], out: NDArray[Any]) -> None: ...
def measure(what: int, a: NDArray[Any], b: NDArray[Any], out: NDArray[np.float64]) -> None: ...
def table_cells(correlation: NDArray[np.float64], snr: NDArray[np.float64]) -> NDArray[np.int32]: ...
def quantile_step(
    estimate: NDArray[np.float64], sample: NDArray[np.float64], up: float, down: float
) -> None: ...
