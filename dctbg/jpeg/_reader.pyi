from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg.header import Header
from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.read import Data

def read_header(data: Data) -> Header: ...
def read_planes(
    data: Data,
    component: int,
    dequantize: bool,
    out: NDArray[np.int16] | Sequence[NDArray[np.int16]] | None,
    partial: bool,
    max_pixels: int,
    max_bytes: int,
) -> DCTImage: ...
