"""A JPEG picture as planes of DCT blocks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

ColorSpace = Literal["gray", "YCbCr", "RGB", "CMYK", "YCCK"]


@dataclass(slots=True, eq=False, repr=False)
class DCTImage:
    """Quantised DCT coefficients, with all that is needed to show or store them."""

    width: int
    height: int
    planes: list[NDArray[np.int16]]
    """One `(rows, cols, 8, 8)` array a component, in natural order, without MCU padding."""
    qt: NDArray[np.uint16]
    """The quantisation tables, `(tables, 8, 8)`."""
    quant_tbl_no: tuple[int, ...]
    """Each component's index into `qt`."""
    sampling: tuple[tuple[int, int], ...]
    """Each component's (horizontal, vertical) sampling factors."""
    color_space: ColorSpace
    markers: tuple[tuple[int, bytes], ...] = ()
    """The APPn and COM segments, as (marker code, payload)."""
    valid: list[NDArray[np.bool_]] | None = None
    """After a partial read, one `(rows, cols)` mask a component of the blocks that were read."""

    @property
    def Y(self) -> NDArray[np.int16]:
        return self.planes[0]
