import numpy as np
from numpy.typing import NDArray

def encode_scan(
    components: list[tuple[NDArray[np.int16], int, int, NDArray[np.uint32]]], mcu_rows: int, mcu_cols: int
) -> bytes: ...
