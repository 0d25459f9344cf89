"""The empty scene from cluttered video, after Colombari and Fusiello. docs/background.md has the method."""

from dctbg.background.estimate import estimate_background, estimate_model
from dctbg.background.model import BackgroundModel
from dctbg.background.opening import opening_background

__all__ = ["BackgroundModel", "estimate_background", "estimate_model", "opening_background"]
