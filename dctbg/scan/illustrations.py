"""The pictures that a report shows of one recording. They are made where it is scanned."""

import math

import numpy as np
from numpy.typing import NDArray

from dctbg.detect import Detection
from dctbg.drawing import layers
from dctbg.events.event import Event
from dctbg.events.pipeline import Pipeline
from dctbg.frame import Frame

_THUMBNAIL = (320, 320)
_HEAT_MAP = (640, 640)
_HEAT_INTERVAL = 0.1  # seconds between the frames that are counted


def thumbnail(event: Event, best: Frame) -> bytes:
    """The event's best frame with its boxes, as JPEG."""
    image = layers.shrunk(best.data, _THUMBNAIL)
    layers.draw_boxes(image, event.best_boxes, image.width / event.size[0])
    return layers.to_jpeg(image)


class Activity:
    """Counts how often each watched block moves."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._counts = np.zeros((0, 0), np.float32)
        self._due = -math.inf
        self._scene: tuple[Frame, tuple[int, int]] | None = None  # the emptiest frame counted, and its size
        self._scene_clutter = math.inf

    def add(self, frame: Frame, found: Detection) -> None:
        if frame.time < self._due:
            return
        self._due = frame.time + _HEAT_INTERVAL
        moving, watched = found.moving, self._pipeline.area.blocks
        if moving.shape != self._counts.shape:
            self._scene_clutter = math.inf
            self._counts = _stretched(self._counts, moving.shape)
        self._counts += moving if watched is None else moving & watched
        if (clutter := int(np.count_nonzero(moving))) <= self._scene_clutter:
            self._scene, self._scene_clutter = (frame, found.size), clutter

    def heat_map(self) -> bytes | None:
        """As JPEG; None if no frame could be read."""
        if self._scene is None:
            return None
        frame, size = self._scene
        return layers.to_jpeg(layers.heat_map(layers.shrunk(frame.data, _HEAT_MAP), self._counts, size))


def _stretched(counts: NDArray[np.float32], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Carry the counts over to frames of another size."""
    if not counts.size:
        return np.zeros(shape, np.float32)
    rows, cols = (np.arange(new) * old // new for old, new in zip(counts.shape, shape, strict=True))
    return np.asarray(counts[np.ix_(rows, cols)])
