"""Groups frames with motion into events. All is counted in seconds, so the frame rate does not matter."""

import math
from collections.abc import Callable, Iterable, Sequence

from dctbg.events.event import Event, Rectangle
from dctbg.events.settings import Settings
from dctbg.frame import Frame

_ROUNDING = 1e-6  # seconds: three tenths of a second must reach 0.3


class Grouper:
    """Motion opens a candidate, which starts as an event once it has been seen for `min_duration`."""

    def __init__(
        self,
        source: str,
        settings: Settings,
        started: Callable[[Event], None],
        ended: Callable[[Event], None],
    ) -> None:
        self.event: Event | None = None
        """The open event or candidate. It changes with each frame."""
        self._source, self._settings = source, settings
        self._started, self._ended = started, ended
        self._count = 0
        self._confirmed = False
        self._seen = 0.0  # seconds of motion in the candidate
        self._best_area = 0
        self._last_time = self._last_step = self._step = 0.0

    def motion(
        self, frame: Frame, size: tuple[int, int], boxes: Sequence[Rectangle], zones: Iterable[str] = ()
    ) -> None:
        """Take a frame in which `boxes` move."""
        time, event = frame.time, self.event
        if event and time - event.end > self._settings.gap:
            self.unseen(time)
            event = self.event
        self._last_step, self._step, self._last_time = self._step, time - self._last_time, time

        if event is None:
            event = self._open(frame, size, boxes[0], seen=0)
        elif self._confirmed and time - event.start >= self._settings.max_duration:
            event.split = True
            self.end()
            event = self._open(frame, size, boxes[0], seen=math.inf)
        else:
            self._seen += self._step
        event.end, event.end_frame = time, frame.index
        self._enclose(event, frame, boxes)
        if zones:
            event.zones = tuple(sorted({*event.zones, *zones}))

        if not self._confirmed and self._seen + _ROUNDING >= self._settings.min_duration:
            self._confirmed = True
            self._count += 1
            self._started(event)

    def quiet(self, time: float) -> None:
        """Take a frame in which nothing moves."""
        self._last_step, self._step, self._last_time = self._step, time - self._last_time, time
        if self.event:
            gap = self._settings.gap
            # A candidate gets less patience, or scattered specks would add up to an event.
            patience = gap if self._confirmed else min(gap, self._settings.min_duration)
            if time - self.event.end > patience + _ROUNDING:
                self.end()

    def unseen(self, time: float) -> None:
        """Let time pass without a usable frame. The usual wait between a slow source's frames is no gap."""
        usual_step = min(self._step, self._last_step)
        if self.event and time - self.event.end > max(self._settings.gap, 2.5 * usual_step) + _ROUNDING:
            self.end()

    def end(self) -> None:
        """End the open event now, or drop the candidate."""
        event, confirmed = self.event, self._confirmed
        self.event, self._confirmed = None, False
        if event and confirmed:
            self._ended(event)

    def _open(self, frame: Frame, size: tuple[int, int], box: Rectangle, seen: float) -> Event:
        self._seen, self._best_area = seen, 0
        index, time = frame.index, frame.time
        self.event = Event(self._source, self._count + 1, index, index, time, time, size, box)
        return self.event

    def _enclose(self, event: Event, frame: Frame, boxes: Sequence[Rectangle]) -> None:
        """Grow the event's box around `boxes`, and keep the frame if it is the best so far."""
        left, top, across, down = event.box
        right, bottom, area = left + across, top + down, 0
        for x, y, width, height in boxes:  # comparisons, because min and max take several times as long
            area += width * height
            if x < left:
                left = x
            if y < top:
                top = y
            if x + width > right:
                right = x + width
            if y + height > bottom:
                bottom = y + height
        event.box = (left, top, right - left, bottom - top)
        if area > self._best_area:
            self._best_area, event.best = area, frame
            event.best_boxes = tuple((x, y, width, height) for x, y, width, height in boxes)
