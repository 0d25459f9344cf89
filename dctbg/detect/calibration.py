"""Learning a MatchTable from video without labels (section IV of Ardö and Åström)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dctbg import ops
from dctbg.detect._correlation import CorrelationModel
from dctbg.detect.planes import planes_from_mcus
from dctbg.frame import Frame
from dctbg.jpeg import read_dct
from dctbg.ops import MatchTable

SETTLING_FRAMES = 8
PIXELS_A_FRAME = 150_000
"""Larger pictures fill the bins as fast when only every few are counted."""
PRIOR_SAMPLES = 20
"""What the default table counts for in each bin, so that bins which a scene never fills stay useful."""


class Calibration:
    """Counts how the blocks of an empty scene correlate with their own background, and with others'."""

    def __init__(self, *, fps: float = 25) -> None:
        self.frames = 0
        """How many frames have been counted."""
        self.matches = MatchTable.histogram([], [])
        self.mismatches = self.matches.copy()
        undecided = MatchTable(self.matches + 1, self.mismatches + 1)  # the model learns alike with any table
        self._model = CorrelationModel(undecided, fps)
        self._rng = np.random.default_rng(0)

    def add(self, frame: Frame, empty: NDArray[np.bool_] | bool = True) -> None:
        """Learn from the next frame, and count its `empty` blocks. A damaged frame raises JpegError."""
        model = self._model
        if np.any(empty) and self._is_due():
            geometry = model.geometry_of(frame.data)
            if geometry == model.geometry:
                width, height, sampling = geometry
                (background,) = planes_from_mcus(model.state["direction"], width, height, sampling[:1])
                self._count(read_dct(frame.data, luma_only=True).dequantized("Y"), background, empty)
        model.step(frame.data, frame.time, False)

    def table(self) -> MatchTable:
        if not self.frames:
            raise ValueError(f"calibration needs more than {SETTLING_FRAMES} undamaged frames")
        default = MatchTable.default()
        share = default.matches / (default.matches + default.mismatches)
        return MatchTable(
            smoothed(self.matches) + PRIOR_SAMPLES * share,
            smoothed(self.mismatches) + PRIOR_SAMPLES * (1 - share),
        )

    def _is_due(self) -> bool:
        settled_for = self._model.frames - SETTLING_FRAMES
        return settled_for >= 0 and settled_for % (math.prod(self._model.size) // PIXELS_A_FRAME + 1) == 0

    def _count(self, blocks: NDArray[Any], background: NDArray[Any], empty: NDArray[np.bool_] | bool) -> None:
        chosen = np.broadcast_to(empty, blocks.shape[:2])
        reordered = self._rng.permutation(background.reshape(-1, 8, 8)).reshape(background.shape)
        snr = (np.sqrt(ops.energy(blocks)) / self._model.noise())[chosen]
        self.matches += MatchTable.histogram(ops.correlate(blocks, background)[chosen], snr)
        self.mismatches += MatchTable.histogram(ops.correlate(blocks, reordered)[chosen], snr)
        self.frames += 1


def smoothed(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Share each bin with its neighbours, so that a rare bin does not rest on a sample or two."""
    for _ in range(4):
        padded = np.pad(counts, ((1, 1), (0, 0)), "edge")
        counts = ((padded[:-2] + 2 * counts + padded[2:]) / 4).T  # turned, for the other axis next
    return counts
