import numpy as np
from numpy.typing import NDArray

def distances(patches: NDArray[np.float32]) -> NDArray[np.float32]: ...
def matches(ssd: NDArray[np.float32], cutoff: NDArray[np.float32]) -> NDArray[np.float32]: ...
def cluster(
    ssd: NDArray[np.float32],
    cutoff: NDArray[np.float32],
    worth: NDArray[np.float32],
    factor: NDArray[np.float32],
    novelty: float,
    most: int,
) -> tuple[NDArray[np.bool_], NDArray[np.float32]]: ...
