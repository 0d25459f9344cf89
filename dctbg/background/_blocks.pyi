import numpy as np
from numpy.typing import NDArray

def cut(
    blocks: NDArray[np.int16],
    steps: NDArray[np.float32],
    lift: float,
    down: int,
    across: int,
    keep: int,
    patches: NDArray[np.float32],
) -> None: ...
def add(
    blocks: NDArray[np.int16],
    steps: NDArray[np.float32],
    weights: NDArray[np.float32],
    total: NDArray[np.float32],
) -> None: ...
