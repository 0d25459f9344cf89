"""Motion detection, background recovery and DCT coefficients, straight from JPEG blocks."""

from dctbg.errors import (
    CorruptJpegError,
    JpegError,
    JpegTooLargeError,
    SourceError,
    TruncatedJpegError,
    UnsupportedJpegError,
)
from dctbg.frame import Frame

__all__ = [
    "CorruptJpegError",
    "Frame",
    "JpegError",
    "JpegTooLargeError",
    "SourceError",
    "TruncatedJpegError",
    "UnsupportedJpegError",
]
