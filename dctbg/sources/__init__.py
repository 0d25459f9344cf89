"""Files, folders, pipes and cameras, each as an iterable of JPEG Frames."""

from dctbg.address import without_password
from dctbg.sources.opening import open, recordings
from dctbg.sources.source import Source

__all__ = ["Source", "open", "recordings", "without_password"]
