import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg.image import DCTImage

def to_pixels(image: DCTImage, as_gray: bool) -> NDArray[np.uint8]: ...
