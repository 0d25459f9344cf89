import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.read import Data

class Decoder:
    def __init__(self, max_pixels: int = ..., max_bytes: int = ...) -> None: ...
    def check(self, picture: Data | DCTImage) -> None: ...
    def blocks(self, picture: Data | DCTImage, only_heads: bool = False) -> NDArray[np.int16]: ...
