import numpy as np
from numpy.typing import NDArray

def connected_regions(
    labels: NDArray[np.bool_], changed: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
