"""What a picture's opening segments say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg.image import ColorSpace


@dataclass(slots=True, eq=False)
class Header:
    """The fields that a `DCTImage` also has mean the same as there."""

    width: int
    height: int
    sampling: tuple[tuple[int, int], ...]
    color_space: ColorSpace
    progressive: bool
    restart_interval: int
    """In MCUs; 0 if there are no restart markers."""
    qt: NDArray[np.uint16]
    quant_tbl_no: tuple[int, ...]
    has_huffman_tables: bool
    scan_offset: int
    """Where the first scan's header begins."""
