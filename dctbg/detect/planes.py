"""Between the blocks that models keep and pictures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.transform import forward, inverse, tile, untile
from dctbg.jpeg.zigzag import ZIGZAG

Sampling = tuple[tuple[int, int], ...]


def planes_from_mcus(mcus: NDArray[Any], width: int, height: int, sampling: Sampling) -> list[NDArray[Any]]:
    """One `(rows, cols, 8, 8)` plane a component, from `(MCUs, blocks, 64)` in zigzag order."""
    mcu_width, mcu_height = 8 * sampling[0][0], 8 * sampling[0][1]
    mcu_cols = -(-width // mcu_width)
    components = np.split(mcus[..., np.argsort(ZIGZAG)], np.cumsum([h * v for h, v in sampling]), 1)
    planes = []
    for blocks, (h, v) in zip(components, sampling, strict=False):
        padded = blocks.reshape(-1, mcu_cols, v, h, 64).swapaxes(1, 2).reshape(-1, mcu_cols * h, 8, 8)
        planes.append(padded[: -(-height * v // mcu_height), : -(-width * h // mcu_width)])
    return planes


def image_from_mcus(mcus: NDArray[Any], width: int, height: int, sampling: Sampling) -> DCTImage:
    """A picture of dequantised MCUs."""
    return image_from_planes(planes_from_mcus(mcus, width, height, sampling), width, height, sampling)


def image_from_planes(planes: list[NDArray[Any]], width: int, height: int, sampling: Sampling) -> DCTImage:
    """A picture of dequantised planes. Every quantiser step is 1, so it loses only their fractions."""
    return DCTImage(
        width,
        height,
        [np.ascontiguousarray(np.rint(plane).clip(-1023, 1023), np.int16) for plane in planes],
        qt=np.ones((1, 8, 8), np.uint16),
        quant_tbl_no=(0,) * len(sampling),
        sampling=sampling,
        color_space="gray" if len(sampling) == 1 else "YCbCr",
    )


def resampled(image: DCTImage, sampling: Sampling) -> DCTImage:
    """A grey or YCbCr picture with the same luma, and its chroma at another sampling."""
    luma = image.dequantized("Y")
    planes: list[NDArray[Any]] = [luma]
    for number, (h, v) in enumerate(sampling[1:], 1):
        across, down = sampling[0][0] // h, sampling[0][1] // v
        rows, cols = -(-luma.shape[0] // down), -(-luma.shape[1] // across)
        if number >= len(image.planes):
            planes.append(np.zeros((rows, cols, 8, 8)))
            continue
        samples = untile(inverse(image.dequantized(number)))
        (luma_h, luma_v), (old_h, old_v) = image.sampling[0], image.sampling[number]
        y = np.arange(8 * rows * down).clip(max=image.height - 1) * old_v // luma_v
        x = np.arange(8 * cols * across).clip(max=image.width - 1) * old_h // luma_h
        full_size = samples[np.ix_(y, x)]
        planes.append(forward(tile(full_size.reshape(8 * rows, down, 8 * cols, across).mean((1, 3)))))
    return image_from_planes(planes, image.width, image.height, sampling)
