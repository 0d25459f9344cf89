"""Files, folders, pipes and cameras, each as an iterable of JPEG Frames."""

from dctbg.sources.listing import recordings
from dctbg.sources.opening import open
from dctbg.sources.source import Source

__all__ = ["Source", "open", "recordings"]
