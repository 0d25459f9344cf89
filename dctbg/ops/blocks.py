"""Operators on `(..., 8, 8)` arrays of dequantised DCT blocks.

The DCT is orthonormal, so each gives what the same operation gives on the blocks' pixels.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dctbg.ops import _blocks


def remove_mean(blocks: ArrayLike) -> NDArray[Any]:
    """The blocks with their mean brightness taken away: a copy, of the same type, with DC set to 0."""
    blocks = _as_blocks(blocks)
    rows = _rows(blocks, _working_type(blocks.dtype))
    out = np.empty_like(rows)
    _blocks.remove_mean(rows, out)
    return out.reshape(blocks.shape).astype(blocks.dtype, copy=False)


def energy(blocks: ArrayLike) -> NDArray[np.float64]:
    """Each block's AC energy: the sum of its pixels' squared distances from their mean."""
    blocks = _as_blocks(blocks)
    rows = _rows(blocks, _working_type(blocks.dtype))
    return _measure(_blocks.ENERGY, rows, rows, blocks.shape)


def correlate(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """The correlation coefficient of each pair of blocks, from -1 to 1. It is 0 where either is flat."""
    return _measure_pairs(_blocks.CORRELATION, a, b)


def ssd(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    """The sum of squared differences of each pair of blocks, their means included."""
    return _measure_pairs(_blocks.SSD, a, b)


def _measure_pairs(what: int, a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    a, b = _as_blocks(a), _as_blocks(b)
    shape, dtype = a.shape, _working_type(a.dtype, b.dtype)
    if b.shape != shape:
        shape = np.broadcast_shapes(a.shape, b.shape)
        a, b = (side if side.size == 64 else np.broadcast_to(side, shape) for side in (a, b))
    return _measure(what, _rows(a, dtype), _rows(b, dtype), shape)


def _measure(what: int, a: NDArray[Any], b: NDArray[Any], shape: tuple[int, ...]) -> NDArray[np.float64]:
    out = np.empty(shape[:-2])
    _blocks.measure(what, a, b, out.reshape(-1))
    return out


def _as_blocks(blocks: ArrayLike) -> NDArray[Any]:
    blocks = np.asarray(blocks)
    if blocks.dtype.kind not in "iuf":
        raise TypeError(f"blocks must be an array of real numbers, not of {blocks.dtype}")
    if blocks.shape[-2:] != (8, 8):
        raise ValueError(f"blocks must have the shape (..., 8, 8), not {blocks.shape}")
    return blocks


@cache
def _working_type(*dtypes: np.dtype[Any]) -> type:
    """The narrowest type that the loops take and that holds every value."""
    common = np.result_type(*dtypes)
    return next(
        (dtype for dtype in (np.int16, np.int32, np.float32) if np.can_cast(common, dtype)), np.float64
    )


def _rows(blocks: NDArray[Any], dtype: type) -> NDArray[Any]:
    return np.ascontiguousarray(blocks, dtype).reshape(-1, 64)
