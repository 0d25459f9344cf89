"""What a detector found in one frame."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dctbg.detect import _regions

EVIDENCE_UNIT = 256
"""Evidence is the log-odds of foreground, in fixed point with this as 1."""

_Value = TypeVar("_Value", bound=np.generic)


class Box(NamedTuple):
    """A rectangle, in pixels from the top left corner."""

    x: int
    y: int
    width: int
    height: int


class Detection:
    """The foreground of one frame. Arrays and lists are built when they are asked for."""

    __slots__ = ("_evidence", "_mask", "_regions", "_runs", "_scale", "size")

    def __init__(
        self,
        size: tuple[int, int],
        scale: int,
        evidence: bytes,
        runs: bytes,
        regions: bytes,
        mask: NDArray[np.uint8] | None,
    ) -> None:
        self.size = size
        """The frame's (width, height) in pixels."""
        self._scale = scale  # evidence and runs are on a grid of cells, each this many blocks across
        self._evidence = evidence
        self._runs = runs
        self._regions = regions
        self._mask = mask

    @property
    def probability(self) -> NDArray[np.float32]:
        """Each 8x8 block's probability of foreground, before the graph cut: `(rows, cols)`."""
        evidence = np.frombuffer(self._evidence, np.int16).reshape(self._grid).astype(np.float32)
        probability = 0.5 + 0.5 * np.tanh(evidence / (2 * EVIDENCE_UNIT))
        return self._to_blocks(probability.astype(np.float32, copy=False))

    @property
    def blocks(self) -> NDArray[np.bool_]:
        """Which blocks are foreground: `(rows, cols)`."""
        return self._to_blocks(_regions.fill(self._runs, self._regions, False, *self._grid))

    @property
    def boxes(self) -> list[Box]:
        """The box around each connected region of foreground."""
        return _regions.boxes(self._regions, False, Box)

    @property
    def moving(self) -> NDArray[np.bool_]:
        """The blocks of the regions in which something moves now: `(rows, cols)`."""
        return self._to_blocks(_regions.fill(self._runs, self._regions, True, *self._grid))

    @property
    def moving_boxes(self) -> list[Box]:
        """The box around each region in which something moves now. A parked car has none."""
        return _regions.boxes(self._regions, True, Box)

    @property
    def mask(self) -> NDArray[np.uint8]:
        """`(height, width)`, 255 on foreground and 0 elsewhere, from `detect(frame, mask=True)`."""
        if self._mask is None:
            raise AttributeError("this detection has no mask: call detect(frame, mask=True)")
        return self._mask

    def __repr__(self) -> str:
        return f"Detection(size={self.size}, boxes={self.boxes})"

    @property
    def _grid(self) -> tuple[int, int]:
        width, height = self.size
        return -(-height // (8 * self._scale)), -(-width // (8 * self._scale))

    def _to_blocks(self, cells: NDArray[_Value]) -> NDArray[_Value]:
        if self._scale == 1:
            return cells
        width, height = self.size
        wide = cells.repeat(self._scale, 1)[:, : (width + 7) // 8]
        return wide.repeat(self._scale, 0)[: (height + 7) // 8]
