import numpy as np
from numpy.typing import NDArray

class Spread:
    def __init__(
        self,
        pixels: NDArray[np.float32],
        neighbours: NDArray[np.intp],
        tolerance: float,
        memory: float,
        edge: float,
        doubt: float,
    ) -> None: ...
    def grow(self) -> NDArray[np.float32]: ...
