"""What scanning one recording yields. It is small and plain, because it travels between processes."""

from dataclasses import dataclass, field

from dctbg.events.event import Event


@dataclass(slots=True)
class Findings:
    source: str
    events: list[Event] = field(default_factory=list)
    frames: int = 0
    damaged: int = 0
    duration: float = 0
    """The seconds that the frames read span."""
    error: str | None = None
    """Why the recording could not be read, or its clips written, to the end."""
    complete: bool = False
    """False after an error or an interruption."""
    notices: list[tuple[int, str]] = field(default_factory=list)
    """What was logged in another process, as level and message."""
    thumbnails: list[bytes] = field(default_factory=list, repr=False)
    """For a report: a JPEG for each event."""
    heat_map: bytes | None = field(default=None, repr=False)
