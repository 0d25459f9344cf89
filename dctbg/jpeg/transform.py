"""JPEG's 8x8 DCT in floating point (T.81, A.3.3), and the cutting of planes into blocks.

The transform is orthonormal, and nothing here shifts levels or rounds: JPEG stores the DCT of
`pixels - 128`. Results are float32 for float32 input and float64 for any other.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Scalar = TypeVar("Scalar", bound=np.generic)

COSINES = np.cos(np.pi / 16 * np.outer(np.arange(8), 2 * np.arange(8) + 1)) / 2
COSINES[0] /= np.sqrt(2)
BASIS = np.kron(COSINES, COSINES)
"""Row `8 * v + u` holds the 64 pixels of the pattern that coefficient (v, u) stands for."""


def forward(pixels: ArrayLike) -> NDArray[np.floating[Any]]:
    """The coefficients of `(..., 8, 8)` pixel blocks."""
    return _multiply(np.asarray(pixels), BASIS.T)


def inverse(blocks: ArrayLike) -> NDArray[np.floating[Any]]:
    """The pixels of `(..., 8, 8)` dequantised coefficient blocks."""
    return _multiply(np.asarray(blocks), BASIS)


def tile(plane: NDArray[Scalar]) -> NDArray[Scalar]:
    """Cut `(..., height, width)` into `(..., rows, cols, 8, 8)`, repeating the edge to fill up blocks."""
    *leading, height, width = plane.shape
    if height % 8 or width % 8:
        plane = np.pad(plane, [*((0, 0) for _ in leading), (0, -height % 8), (0, -width % 8)], "edge")
    return plane.reshape(*leading, -(-height // 8), 8, -(-width // 8), 8).swapaxes(-3, -2)


def untile(blocks: NDArray[Scalar]) -> NDArray[Scalar]:
    """Join `(..., rows, cols, 8, 8)` into `(..., 8 * rows, 8 * cols)`."""
    *leading, rows, cols, _, _ = blocks.shape
    return blocks.swapaxes(-3, -2).reshape(*leading, 8 * rows, 8 * cols)


def _multiply(blocks: NDArray[Any], matrix: NDArray[Any]) -> NDArray[np.floating[Any]]:
    if blocks.shape[-2:] != (8, 8):
        raise ValueError(f"blocks must have the shape (..., 8, 8), not {blocks.shape}")
    dtype = np.float32 if blocks.dtype == np.float32 else np.float64
    product: NDArray[np.floating[Any]] = np.matmul(blocks.reshape(-1, 64), matrix, dtype=dtype)
    return product.reshape(blocks.shape)
