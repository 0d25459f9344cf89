import numpy as np
from numpy.typing import NDArray

def minimum_cut(evidence: NDArray[np.int16], weight: int) -> NDArray[np.bool_]: ...
