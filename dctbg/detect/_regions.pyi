from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

_Box = TypeVar("_Box", bound=tuple[int, int, int, int])

def boxes(packed_regions: bytes, moving_only: bool, box_type: type[_Box]) -> list[_Box]: ...
def fill(
    packed_runs: bytes, packed_regions: bytes, moving_only: bool, rows: int, cols: int
) -> NDArray[np.bool_]: ...
def connected_regions(
    labels: NDArray[np.bool_], changed: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
