"""Where the blocks of one geometry lie and how they combine: the tables that the kernels walk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dctbg.jpeg.transform import BASIS, COSINES
from dctbg.jpeg.zigzag import ZIGZAG

# The structs of _describe.pxd.
_SUMMAND = np.dtype(
    [(name, np.int32) for name in ("term", "plane", "shift", "step")] + [("weight", np.float32)]
)
_CHROMA_PLACE = np.dtype([("block", np.int32), ("across", np.float32), ("down", np.float32)])


@dataclass
class Tables:
    width: int
    height: int
    sampling: tuple[tuple[int, int], ...]
    scale: int
    """Luma blocks across a cell."""

    def __post_init__(self) -> None:
        self.across, self.down = self.sampling[0]
        self.chroma_across, self.chroma_down = self.sampling[-1]
        self.mcu_luma = self.across * self.down
        self.mcu_blocks = sum(h * v for h, v in self.sampling)
        self.mcu_rows, self.mcu_cols = -(-self.height // (8 * self.down)), -(-self.width // (8 * self.across))
        self.block_rows, self.block_cols = -(-self.height // 8), -(-self.width // 8)
        self.rows, self.cols = -(-self.block_rows // self.scale), -(-self.block_cols // self.scale)

    def places(self, place_size: int, dump: int) -> NDArray[np.int32]:
        """Where each luma block, in scan order, is gathered. Padding blocks go to `dump`."""
        row, col = self._positions(self.across, self.down)
        inside = (row < self.block_rows) & (col < self.block_cols)
        return np.where(inside, self._place(row, col, place_size), dump).astype(np.int32)

    def fillers(self, place_size: int) -> NDArray[np.int32]:
        """(to, from) for each place of a cell that lies outside the picture."""
        row, col = np.indices((self.rows * self.scale, self.cols * self.scale))
        outside = (row >= self.block_rows) | (col >= self.block_cols)
        row, col = row[outside], col[outside]
        nearest = self._place(
            row.clip(max=self.block_rows - 1), col.clip(max=self.block_cols - 1), place_size
        )
        return np.column_stack([self._place(row, col, place_size), nearest]).astype(np.int32)

    def summands(self, cell_terms: int, luma_pairs: int, chroma_unit: int) -> NDArray[Any]:
        """How gathered coefficients add up to a cell's own DCT, in grey levels, and to its mean colour."""
        side, places = 8 * self.scale, self.scale**2
        waves = np.cos(np.pi / (2 * side) * np.outer(np.arange(8), 2 * np.arange(side) + 1)) * np.sqrt(
            2 / side
        )
        waves[0] /= np.sqrt(2)
        overlap = waves.reshape(8, self.scale, 8) @ COSINES.T  # cell frequency, block, block frequency
        v, u = np.divmod(ZIGZAG[: 2 * luma_pairs], 8)
        planes, shifts = luma_pairs + 1, (16, 0) if np.little_endian else (0, 16)
        rows = []
        for term, (cell_v, cell_u) in enumerate(zip(*np.divmod(ZIGZAG[:cell_terms], 8), strict=True)):
            weights = (overlap[cell_v][:, None, v] * overlap[cell_u][None, :, u]).reshape(places, -1) / side
            for place, k in np.argwhere(abs(weights) > 0.1 * abs(weights).max()):
                rows.append((term, place * planes + k // 2, shifts[k % 2], k, weights[place, k]))
        for k in range(2):
            weight = 1 / (8 * chroma_unit * places)
            rows += [
                (cell_terms + k, place * planes + luma_pairs, 16 * k, -1, weight) for place in range(places)
            ]
        return np.array(rows, _SUMMAND)

    def chroma_places(self) -> NDArray[Any]:
        """For each luma block of an MCU: its chroma block, and the means of that block's slopes over it."""
        slopes = 8 * self.chroma_basis(3).mean(-1)
        return np.array(list(zip(self._covering, slopes[:, 1], slopes[:, 2], strict=True)), _CHROMA_PLACE)

    def block_cells(self) -> NDArray[np.int32]:
        """For every block in scan order, the cells at its top left and its bottom right."""
        parts = []
        for h, v in self.sampling:
            row, col = self._positions(h, v)
            tall, wide = self.down // v, self.across // h
            corners = (
                self._cell(tall * row, wide * col),
                self._cell(tall * (row + 1) - 1, wide * (col + 1) - 1),
            )
            parts.append(np.stack(corners, -1))
        return np.concatenate(parts, 1).astype(np.int32)

    def sources(self) -> NDArray[np.int32]:
        """For each luma block in raster order: its and its Cb's index in scan order, and its MCU place."""
        row, col = np.indices((self.block_rows, self.block_cols))
        first = (row // self.down * self.mcu_cols + col // self.across) * self.mcu_blocks
        place = row % self.down * self.across + col % self.across
        return np.dstack([first + place, first + self.mcu_luma + self._covering[place], place]).astype(
            np.int32
        )

    @staticmethod
    def luma_basis() -> NDArray[np.float32]:
        """Each zigzag coefficient's pattern, by pixel of a quad and then by quad."""
        return BASIS[ZIGZAG].reshape(64, 4, 2, 4, 2).transpose(0, 2, 4, 1, 3).astype(np.float32, order="C")

    def chroma_basis(self, terms: int) -> NDArray[np.float32]:
        """For each luma block of an MCU, the first chroma coefficients' patterns over its 16 quads."""
        v, u = np.divmod(ZIGZAG[:terms], 8)
        down = _quad_waves(self.down, self.down // self.chroma_down)[:, v]
        across = _quad_waves(self.across, self.across // self.chroma_across)[:, u]
        patterns = np.einsum("rky,ckx->rckyx", down, across)
        return np.asarray(patterns, np.float32).reshape(self.mcu_luma, terms, 16)

    def samples(self, count: int) -> NDArray[np.int32]:
        """Cells spread evenly over the frame, on a lattice that repeats along no row or column."""
        steps = np.arange(count) + 0.5
        row, col = steps / count * self.rows, steps * (np.sqrt(5) - 1) / 2 % 1 * self.cols
        cells: NDArray[np.int32] = row.astype(np.int32) * self.cols + col.astype(np.int32)
        return cells

    @cached_property
    def _covering(self) -> NDArray[np.intp]:
        """Which of an MCU's Cb blocks covers each of its luma blocks."""
        row, col = np.divmod(np.arange(self.mcu_luma), self.across)
        chroma_row, chroma_col = row * self.chroma_down // self.down, col * self.chroma_across // self.across
        return np.asarray(chroma_row * self.chroma_across + chroma_col)

    def _positions(self, h: int, v: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row and column of a component's blocks: `(MCUs, blocks)` each."""
        mcu_row, mcu_col = np.divmod(np.arange(self.mcu_rows * self.mcu_cols)[:, None], self.mcu_cols)
        row, col = np.divmod(np.arange(h * v), h)
        return mcu_row * v + row, mcu_col * h + col

    def _cell(self, row: NDArray[np.intp], col: NDArray[np.intp]) -> NDArray[np.intp]:
        cell_row, cell_col = np.minimum(row // self.scale, self.rows - 1), col // self.scale
        return np.asarray(cell_row * self.cols + np.minimum(cell_col, self.cols - 1))

    def _place(self, row: NDArray[np.intp], col: NDArray[np.intp], place_size: int) -> NDArray[np.intp]:
        return (row % self.scale * self.scale + col % self.scale) * place_size + self._cell(row, col)


def _quad_waves(blocks: int, stretch: int) -> NDArray[np.float64]:
    """Along a side of an MCU: (luma block, chroma frequency, quad). A chroma sample spans `stretch`."""
    centres = (np.arange(blocks)[:, None] % stretch * 8 + 2 * np.arange(4) + 1) / stretch
    waves: NDArray[np.float64] = np.cos(np.pi / 8 * np.arange(8)[:, None] * centres[:, None]) / 2
    waves[:, 0] /= np.sqrt(2)
    return waves
