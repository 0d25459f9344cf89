"""Frames in, events out: the part that `scan` and `watch` share."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from dctbg.detect import Detection, Detector
from dctbg.errors import JpegError
from dctbg.events.clips import ClipRecorder
from dctbg.events.event import Event
from dctbg.events.grouping import Grouper
from dctbg.events.images import read_background
from dctbg.events.outputs import Output
from dctbg.events.settings import Settings
from dctbg.events.zones import WatchedArea
from dctbg.frame import Frame
from dctbg.jpeg.image import DCTImage

log = logging.getLogger("dctbg")


def make_detector(settings: Settings, opening: DCTImage | None = None) -> Detector:
    """The detector of `settings`. It starts from their background, or else from `opening`."""
    return Detector(
        settings.cues,
        fps=settings.fps,
        sensitivity=settings.sensitivity,
        background=read_background(settings.background) if settings.background else opening,
        table=settings.table,
    )


class Pipeline:
    """Finds the events of one source. Use it from one thread at a time, and close it to get the last event.

    Outputs are called on that thread, and stay the caller's to close. With `live`, events carry the time
    of day, and clips are written in the background.
    """

    def __init__(
        self,
        source: str,
        settings: Settings | None = None,
        outputs: Iterable[Output] = (),
        *,
        live: bool = False,
        detector: Detector | None = None,
    ) -> None:
        settings = settings or Settings()
        self.detector = detector or make_detector(settings)
        self.area = WatchedArea(settings)
        self.frames = 0
        self.damaged = 0
        """How many of the frames could not be read."""
        self.first_damage: str | None = None
        """Which was the first of those, and why."""
        self.clips = None
        if settings.clips:
            self.clips = ClipRecorder(settings.clips, settings, self._announce_end, live=live)
        self._source, self._outputs, self._live = source, list(outputs), live
        self._grouper = Grouper(source, settings, self._started, self._ended)
        self._size = (0, 0)
        self._time = 0.0

    def feed(self, frame: Frame) -> Detection | None:
        """Take the next frame. A damaged one is counted, and gives None."""
        self.frames += 1
        self._time = frame.time
        try:
            found = self.detector.detect(frame)
        except JpegError as error:
            self.damaged += 1
            self.first_damage = self.first_damage or f"frame {frame.index}: {error}"
            self.idle(0)
            return None
        if found.size != self._size:
            self._resize(found.size)

        boxes, zones = self.area.select(found)
        if boxes:
            self._grouper.motion(frame, self._size, boxes, zones)
        else:
            self._grouper.quiet(frame.time)
        if self.clips:
            self.clips.add(frame, self._grouper.event)
        return found

    def idle(self, seconds: float) -> None:
        """Say that no frame has come for `seconds`, so that an event ends although its camera is silent."""
        self._grouper.unseen(self._time + seconds)
        if self.clips:
            self.clips.advance(self._time + seconds)

    def close(self) -> None:
        """End the open event and complete its clip."""
        try:
            self._grouper.end()
        finally:
            if self.clips:
                self.clips.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _resize(self, size: tuple[int, int]) -> None:
        self._grouper.end()
        self._size = size
        self.area.resize(size)
        for part in self.area.blind_parts():
            log.warning("%s: %s is wholly excluded or masked, so it makes no events", self._source, part)
        if self.clips:
            self.clips.restart()

    def _started(self, event: Event) -> None:
        if self._live:
            event.time = datetime.now().astimezone() - timedelta(seconds=event.end - event.start)
        if self.clips:
            self.clips.started(event)
        so_far = replace(event)  # the grouper goes on changing its own
        for output in self._outputs:
            output.started(so_far)

    def _ended(self, event: Event) -> None:
        if self.clips:
            self.clips.ended()
        else:
            self._announce_end(event)

    def _announce_end(self, event: Event) -> None:
        for output in self._outputs:
            output.ended(event)
