"""A stretch of motion, as outputs receive it."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from dctbg.frame import Frame

FORMAT_VERSION = 1

Rectangle = tuple[int, int, int, int]
"""x, y, width and height in pixels."""


@dataclass(slots=True)
class Event:
    """Frames and times are those of the first and last motion, without pre-roll or post-roll."""

    source: str
    number: int
    """Its place among the source's events, from 1."""
    start_frame: int
    end_frame: int
    start: float
    end: float
    size: tuple[int, int]
    """The width and height of the frames."""
    box: Rectangle
    """Encloses all of the motion."""
    zones: tuple[str, ...] = ()
    best: Frame | None = field(default=None, repr=False)
    """The frame with the most motion."""
    best_boxes: tuple[Rectangle, ...] = ()
    time: datetime | None = None
    """The time of day at which it started, for live sources."""
    split: bool = False
    """It was cut for its length: the motion goes on in the next event."""
    clip: Path | None = None
    snapshot: Path | None = None

    def as_dict(self) -> dict[str, Any]:
        """The fields that outputs publish, as JSON types."""
        return {
            "source": self.source,
            "number": self.number,
            "time": self.time.isoformat(timespec="milliseconds") if self.time else None,
            "start": round(self.start, 3),
            "end": round(self.end, 3),
            "duration": round(self.end - self.start, 3),
            "start_frame": self.start_frame,
            "end_frame": self.end_frame,
            "box": list(self.box),
            "zones": list(self.zones),
            "split": self.split,
            "clip": str(self.clip) if self.clip else None,
            "snapshot": str(self.snapshot) if self.snapshot else None,
            "version": FORMAT_VERSION,
        }
