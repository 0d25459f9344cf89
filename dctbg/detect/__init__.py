"""Foreground and motion, found in the DCT blocks of a video's frames."""

from dctbg.detect.detection import Box, Detection
from dctbg.detect.detector import Detector

__all__ = ["Box", "Detection", "Detector"]
