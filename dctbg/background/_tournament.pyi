import numpy as np
from numpy.typing import NDArray

def play(
    pixels: NDArray[np.float32],
    pairs: NDArray[np.intp],
    thresholds: NDArray[np.float32],
    closeness: NDArray[np.float32],
    edge_scale: float,
) -> NDArray[np.float32]: ...
