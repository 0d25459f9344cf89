"""A JPEG picture as planes of DCT blocks."""

import os
from dataclasses import dataclass
from typing import Any, BinaryIO, Generic, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dctbg.errors import JpegError
from dctbg.files import atomic_write
from dctbg.jpeg import writing
from dctbg.jpeg._from_pixels import from_pixels
from dctbg.jpeg._to_pixels import to_pixels
from dctbg.jpeg.quality import quality_tables

ColorSpace = Literal["gray", "YCbCr", "RGB", "CMYK", "YCCK"]
Blocks = NDArray[np.int16]
MaybeBlocks = TypeVar("MaybeBlocks", bound=Blocks | None)

PLANE_NAMES = "Y", "Cb", "Cr", "K"
COMPONENTS = {"gray": 1, "YCbCr": 3, "RGB": 3, "CMYK": 4, "YCCK": 4}
SAMPLINGS = {
    "4:2:0": ((2, 2), (1, 1), (1, 1)),
    "4:2:2": ((2, 1), (1, 1), (1, 1)),
    "4:4:4": ((1, 1), (1, 1), (1, 1)),
    "gray": ((1, 1),),
}
JFIF = 0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0"  # version 1.1, square pixels, no thumbnail


class _Plane(Generic[MaybeBlocks]):
    """One of `planes`, by the name that jpeglib gives it whatever the colour space. None if absent."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._number = name, PLANE_NAMES.index(name)

    def __get__(self, image: Any, owner: type) -> MaybeBlocks:
        present = image is not None and self._number < len(image.planes)
        blocks: MaybeBlocks = image.planes[self._number] if present else None  # type: ignore[assignment]
        return blocks

    def __set__(self, image: "DCTImage", blocks: Blocks) -> None:
        image.planes[image._number(self._name)] = blocks


@dataclass(slots=True, eq=False, repr=False)
class DCTImage:
    """Quantised DCT coefficients, with all that is needed to show or store them."""

    width: int
    height: int
    planes: list[Blocks]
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

    Y = _Plane[Blocks]()
    Cb = _Plane[Blocks | None]()
    Cr = _Plane[Blocks | None]()
    K = _Plane[Blocks | None]()

    @classmethod
    def from_pixels(cls, array: ArrayLike, *, quality: int = 90, sampling: str = "4:2:0") -> Self:
        """Compress a uint8 picture, `(height, width)` grey or `(height, width, 3)` RGB.

        `quality` is libjpeg's. `sampling` is "4:2:0", "4:2:2", "4:4:4" or "gray".
        """
        picture, tables = np.asarray(array), quality_tables(quality)
        if sampling not in SAMPLINGS:
            raise ValueError(f"sampling must be one of {', '.join(SAMPLINGS)}, not {sampling!r}")
        if picture.dtype != np.uint8:
            raise ValueError(f"pixels must be uint8, from 0 to 255, not {picture.dtype}")
        if picture.ndim < 2 or picture.shape[2:] not in ((), (1,), (3,)) or not picture.size:
            raise ValueError(f"pixels must be (height, width) or (height, width, 3), not {picture.shape}")
        height, width = picture.shape[:2]
        factors = SAMPLINGS[sampling if picture.shape[2:] == (3,) else "gray"]
        planes = from_pixels(np.atleast_3d(picture), tables, factors)
        if len(planes) == 1:
            return cls(width, height, planes, tables[:1], (0,), factors, "gray", (JFIF,))
        return cls(width, height, planes, tables, (0, 1, 1), factors, "YCbCr", (JFIF,))

    def dequantized(self, name: str | int = "Y") -> NDArray[np.int32]:
        """A plane, by name or number, times its quantisation table."""
        number = self._number(name)
        blocks, steps = self.planes[number], self.steps(number).astype(np.int32)
        values: NDArray[np.int32] = blocks.astype(np.result_type(blocks, steps))
        values *= steps[None].repeat(blocks.shape[1], axis=0)  # a whole row makes NumPy's inner loop long
        return values

    def steps(self, name: str | int = "Y") -> NDArray[np.uint16]:
        """A plane's quantisation table, `(8, 8)`."""
        return np.asarray(self.qt[self.quant_tbl_no[self._number(name)]])

    def plane_size(self, name: str | int = "Y") -> tuple[int, int]:
        """A plane's (width, height) in samples. Its last blocks may reach past them."""
        (h, v), (most_h, most_v) = self.sampling[self._number(name)], self.mcu_factors
        return -(-self.width * h // most_h), -(-self.height * v // most_v)

    @property
    def mcu_factors(self) -> tuple[int, int]:
        """The largest horizontal and vertical sampling factors."""
        across, down = zip(*self.sampling, strict=True)
        return max(across), max(down)

    def to_rgb(self) -> NDArray[np.uint8]:
        """The picture as `(height, width, 3)`, within rounding of libjpeg's."""
        return to_pixels(self.checked(), as_gray=False)

    def to_gray(self) -> NDArray[np.uint8]:
        """The picture's luma as `(height, width)`, within rounding of libjpeg's."""
        return to_pixels(self.checked(), as_gray=True)

    def to_bytes(self) -> bytes:
        """A sequential JPEG file that holds exactly these coefficients, tables and markers."""
        return writing.encode(self.checked())

    def write_dct(self, target: str | os.PathLike[str] | BinaryIO) -> None:
        """Write `to_bytes()` to a binary file, or to a path, which is replaced only if all goes well."""
        data = self.to_bytes()
        if isinstance(target, str | os.PathLike):
            with atomic_write(target) as file:
                file.write(data)
        else:
            target.write(data)

    def checked(self) -> "DCTImage":
        """This picture with contiguous arrays of the declared types. Raises JpegError if its fields disagree.

        Construction checks nothing, so that it is cheap and fields can be changed one by one.
        """
        count = COMPONENTS.get(self.color_space)
        if not count == len(self.planes) == len(self.sampling) == len(self.quant_tbl_no):
            raise JpegError(
                f"{len(self.planes)} planes, {len(self.sampling)} sampling factors and "
                f"{len(self.quant_tbl_no)} table numbers do not make a {self.color_space} picture"
            )
        if min(self.width, self.height) < 1:
            raise JpegError(f"a picture cannot be {self.width}x{self.height}")
        if not all(1 <= factor <= 4 for pair in self.sampling for factor in pair):
            raise JpegError(f"sampling factors must be from 1 to 4, not {self.sampling}")
        tables = _exactly(self.qt, np.uint16, "qt")
        if tables.shape[1:] != (8, 8) or not all(0 <= number < len(tables) for number in self.quant_tbl_no):
            raise JpegError(f"qt of shape {tables.shape} does not hold the 8x8 tables {self.quant_tbl_no}")
        planes, (most_h, most_v) = [], self.mcu_factors
        for name, plane, (h, v) in zip(PLANE_NAMES, self.planes, self.sampling, strict=False):
            shape = -(-self.height * v // (8 * most_v)), -(-self.width * h // (8 * most_h)), 8, 8
            if np.shape(plane) != shape:
                raise JpegError(f"{name} must have the shape {shape} in this picture, not {np.shape(plane)}")
            planes.append(_exactly(plane, np.int16, name))
        layout = self.quant_tbl_no, self.sampling, self.color_space
        return DCTImage(self.width, self.height, planes, tables, *layout, self.markers, self.valid)

    def __repr__(self) -> str:
        factors = ",".join(f"{h}x{v}" for h, v in self.sampling)
        return f"<DCTImage {self.width}x{self.height} {self.color_space} {factors}>"

    def _number(self, name: str | int) -> int:
        names = PLANE_NAMES[: len(self.planes)]
        if name in names:
            return names.index(name)
        if name in range(len(names)):
            return int(name)
        raise ValueError(f"this picture has no plane {name!r}, only {', '.join(names)}")


def _exactly(values: ArrayLike, dtype: type[np.integer[Any]], name: str) -> NDArray[Any]:
    given = np.asarray(values)
    if given.dtype == dtype:
        return np.ascontiguousarray(given)
    with np.errstate(invalid="ignore"):
        converted = np.ascontiguousarray(given, dtype)
    if not np.array_equal(converted, given):
        raise JpegError(f"JPEG cannot hold {name}: it must be whole numbers that fit in {dtype.__name__}")
    return converted
