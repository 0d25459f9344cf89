import numpy as np
from numpy.typing import NDArray

def from_pixels(
    picture: NDArray[np.uint8], tables: NDArray[np.uint16], sampling: tuple[tuple[int, int], ...]
) -> list[NDArray[np.int16]]: ...
