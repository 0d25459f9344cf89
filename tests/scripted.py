"""A pipeline whose detector follows a script, so that tests of events know every frame's boxes exactly."""

from types import SimpleNamespace

import numpy as np

from dctbg import CorruptJpegError, Frame
from dctbg.events.pipeline import Pipeline
from dctbg.events.settings import Settings

SIZE = (320, 240)
WALKER = (80, 80, 32, 64)
DAMAGED = "damaged"


class Heard:
    """An output that remembers."""

    def __init__(self):
        self.order, self.starts, self.events = [], [], []

    def started(self, event):
        self.order.append("start")
        self.starts.append(event)

    def ended(self, event):
        self.order.append("end")
        self.events.append(event)

    def close(self):
        pass

    @property
    def spans(self):
        return [(event.start_frame, event.end_frame) for event in self.events]


class ScriptedDetector:
    def __init__(self, boxes_at, size_at):
        self._boxes_at, self._size_at = boxes_at, size_at

    def detect(self, frame):
        boxes, size = self._boxes_at(frame), self._size_at(frame)
        if boxes == DAMAGED:
            raise CorruptJpegError("torn")
        moving = np.zeros((-(-size[1] // 8), -(-size[0] // 8)), bool)
        for x, y, width, height in boxes:
            moving[y // 8 : -(-(y + height) // 8), x // 8 : -(-(x + width) // 8)] = True
        return SimpleNamespace(size=size, moving_boxes=boxes, moving=moving)


def during(*spans, box=WALKER):
    """A script in which `box` moves in each (start, stop) span of seconds."""
    return lambda frame: [box] * any(start <= frame.time < stop for start, stop in spans)


def pipeline_for(script, *, name="camera", live=False, size_at=lambda frame: SIZE, **settings):
    heard, detector = Heard(), ScriptedDetector(script, size_at)
    return Pipeline(name, Settings().updated(settings), [heard], live=live, detector=detector), heard


def timed_frames(seconds, fps=10, data=lambda index: b""):
    return [Frame(data(index), index, index / fps) for index in range(round(seconds * fps))]


def play(script, frames, **options):
    pipeline, heard = pipeline_for(script, **options)
    with pipeline:
        for frame in frames:
            pipeline.feed(frame)
    return heard
