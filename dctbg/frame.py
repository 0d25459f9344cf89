"""The unit that sources yield and everything else consumes."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Frame:
    """One picture of a video, still compressed."""

    data: bytes = field(repr=False)
    """The JPEG bytes. They may be damaged: only decoding tells."""
    index: int
    """Its place among the source's frames, from 0."""
    time: float
    """Seconds since the source's first frame."""
