"""Planes of blocks to pictures and back: the work behind `to_rgb`, `to_gray` and `from_pixels`."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg import _color, _samples
from dctbg.jpeg.transform import pad

if TYPE_CHECKING:
    from dctbg.jpeg.image import DCTImage

SAMPLINGS = {
    "4:2:0": ((2, 2), (1, 1), (1, 1)),
    "4:2:2": ((2, 1), (1, 1), (1, 1)),
    "4:4:4": ((1, 1), (1, 1), (1, 1)),
    "gray": ((1, 1),),
}


def to_rgb(image: "DCTImage") -> NDArray[np.uint8]:
    planes = [_full_size(image, number) for number in range(len(image.planes))]
    cropped = [plane[: image.height, : image.width] for plane in planes]
    if image.color_space in ("YCbCr", "YCCK"):
        colors = _color.ycc_to_rgb(planes[0], planes[1], planes[2], image.height, image.width)
    else:
        colors = np.stack(cropped * 3 if image.color_space == "gray" else cropped[:3], axis=2)
    if len(planes) < 4:
        return colors
    # Adobe stores inks inverted, as the light that they let through; YCCK inverts three of them once more.
    light = ~colors if image.color_space == "YCCK" else colors
    return ((light * cropped[3][..., None].astype(np.uint16) + 127) // 255).astype(np.uint8)


def to_gray(image: "DCTImage") -> NDArray[np.uint8]:
    has_luma = image.color_space in ("gray", "YCbCr")
    luma = _full_size(image, 0) if has_luma else _color.rgb_to_ycc(to_rgb(image))[0]
    return np.ascontiguousarray(luma[: image.height, : image.width])


def compress(
    picture: NDArray[Any], tables: NDArray[np.uint16], sampling: str
) -> tuple[list[NDArray[np.int16]], tuple[tuple[int, int], ...]]:
    """A picture's quantised planes, and their sampling factors."""
    if sampling not in SAMPLINGS:
        raise ValueError(f"sampling must be one of {', '.join(SAMPLINGS)}, not {sampling!r}")
    if picture.dtype != np.uint8:
        raise ValueError(f"pixels must be uint8, from 0 to 255, not {picture.dtype}")
    if picture.ndim < 2 or picture.shape[2:] not in ((), (1,), (3,)) or not picture.size:
        raise ValueError(f"pixels must be (height, width) or (height, width, 3), not {picture.shape}")
    picture = np.ascontiguousarray(picture)
    if picture.shape[2:] == (3,):
        luma, *chroma = _color.rgb_to_ycc(picture)
    else:
        luma, chroma, sampling = picture.reshape(picture.shape[:2]), [], "gray"
    factors = SAMPLINGS[sampling]
    h, v = factors[0]
    planes = [_samples.to_blocks(pad(luma), tables[0])]
    for plane in chroma[: len(factors) - 1]:
        small = _color.shrink(pad(plane, v, h), v == 2) if h == 2 else plane
        planes.append(_samples.to_blocks(pad(small), tables[1]))
    return planes, factors


def _full_size(image: "DCTImage", number: int) -> NDArray[np.uint8]:
    """A plane with a sample for each pixel, and maybe more to the right and below.

    As in libjpeg-turbo, a factor of two is interpolated, and any other repeats samples.
    """
    plane = _samples.to_samples(image.planes[number], image.steps(number))
    (h, v), (most_h, most_v) = image.sampling[number], image.mcu_factors
    width, height = image.plane_size(number)
    match most_h / h, most_v / v:
        case 1, 1:
            return plane
        case 2, (1 | 2) if width > 2:
            return _color.stretch(plane, height, width, v < most_v)
        case 1, 2:
            return _color.stretch(plane.T.copy(), width, height, False).T.copy()
    rows, cols = np.arange(image.height) * v // most_v, np.arange(image.width) * h // most_h
    return plane.take(cols, axis=1).take(rows, axis=0)
