"""The order in which JPEG stores a block's coefficients (T.81, figure A.6)."""

import numpy as np
from numpy.typing import NDArray


def _rank(index: int) -> tuple[int, int]:
    """Diagonal by diagonal, downwards on the odd ones and upwards on the even."""
    row, col = divmod(index, 8)
    return row + col, row if (row + col) % 2 else col


ZIGZAG: NDArray[np.intp] = np.array(sorted(range(64), key=_rank), np.intp)
"""The natural index of each zigzag position: `block.ravel()[ZIGZAG]` is in zigzag order."""
ZIGZAG.flags.writeable = False
