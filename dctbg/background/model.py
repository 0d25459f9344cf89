"""The background's variance, and segmentation against its mean and variance (the paper's eq. 13)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from dctbg.background.blend import Blend
from dctbg.background.grid import Floats
from dctbg.background.noise import FLOOR, chi_square_limit, mad_variance, quantile
from dctbg.background.sample import Picture, as_jpeg
from dctbg.jpeg import DCTImage, read_dct

CHANNELS = 3


@dataclass(frozen=True, eq=False)
class BackgroundModel:
    """The empty scene, and how far the frames that show it stray from it."""

    mean: DCTImage
    variance: Floats
    """`(height, width)`, in squared grey levels, averaged over red, green and blue."""
    noise: float
    """The variance of the camera's noise, in the same unit."""

    @classmethod
    def measure(cls, mean: DCTImage, images: Iterable[DCTImage], blend: Blend) -> Self:
        """Compare `mean` with the frames that it was made from, under the same weights."""
        centre = mean.to_rgb()
        variance = np.zeros(centre.shape[:2], np.float32)
        noises, before, was_used = [], centre[::8, ::8].astype(np.float32), np.zeros(mean.Y.shape[:2], bool)
        for time, image in enumerate(images):
            pixels, weights = image.to_rgb(), blend.weights(time, 0, mean.Y.shape)
            by_pixel = weights.repeat(8, axis=0).repeat(8, axis=1)[: mean.height, : mean.width]
            variance += by_pixel * _squared_distance(pixels, centre)

            # One pixel a block is plenty for the noise.
            now, used = pixels[::8, ::8].astype(np.float32), weights > 0
            if (both := used & was_used).any():
                noises.append(mad_variance((now[both] - before[both]).ravel()) / 2)
            before, was_used = now, used
        variance /= CHANNELS
        return cls(mean, variance, max(FLOOR, float(quantile(np.array(noises or [0]), 0.5))))

    def segment(self, frame: Picture) -> NDArray[np.uint8]:
        """A `(height, width)` mask: 255 where a pixel's Mahalanobis distance rules out background, else 0."""
        image = frame if isinstance(frame, DCTImage) else read_dct(as_jpeg(frame))
        if (image.height, image.width) != self.variance.shape:
            raise ValueError(
                f"the frame is {image.width}x{image.height}, "
                f"but the background is {self.mean.width}x{self.mean.height}"
            )
        limit = chi_square_limit(CHANNELS) * (self.noise + self.variance)
        return (_squared_distance(image.to_rgb(), self._centre) >= limit).astype(np.uint8) * np.uint8(255)

    @cached_property
    def _centre(self) -> NDArray[np.uint8]:
        return self.mean.to_rgb()


def _squared_distance(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> Floats:
    squares = np.square(np.subtract(a, b, dtype=np.float32))
    distance: Floats = squares[..., 0] + squares[..., 1] + squares[..., 2]
    return distance
