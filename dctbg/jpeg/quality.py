"""The quality scale of libjpeg: the example tables of T.81, Annex K.1, scaled by a number from 1 to 100."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_LUMA = [
    [16, 11, 10, 16, 24, 40, 51, 61],
    [12, 12, 14, 19, 26, 58, 60, 55],
    [14, 13, 16, 24, 40, 57, 69, 56],
    [14, 17, 22, 29, 51, 87, 80, 62],
    [18, 22, 37, 56, 68, 109, 103, 77],
    [24, 35, 55, 64, 81, 104, 113, 92],
    [49, 64, 78, 87, 103, 121, 120, 101],
    [72, 92, 95, 98, 112, 100, 103, 99],
]
_CHROMA = np.full((8, 8), 99)
_CHROMA[:4, :4] = [[17, 18, 24, 47], [18, 21, 26, 66], [24, 26, 56, 99], [47, 66, 99, 99]]

_QUALITIES = np.arange(1, 101).reshape(-1, 1, 1, 1)
_PERCENT = np.where(_QUALITIES < 50, 5000 // _QUALITIES, 200 - 2 * _QUALITIES)
_TABLES = ((np.stack([_LUMA, _CHROMA]) * _PERCENT + 50) // 100).clip(1, 255)


def quality_tables(quality: int) -> NDArray[np.uint16]:
    """The luma and chroma quantisation tables, `(2, 8, 8)`."""
    if quality not in range(1, 101):
        raise ValueError(f"quality must be a whole number from 1 to 100, not {quality!r}")
    return np.array(_TABLES[int(quality) - 1], np.uint16)


def estimate_quality(luma_table: ArrayLike) -> int:
    """The quality whose luma table is nearest to this one."""
    return int(np.abs(_TABLES[:, 0] - np.asarray(luma_table)).sum(axis=(1, 2)).argmin()) + 1
