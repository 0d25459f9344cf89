"""The detector that users call. Its models are in Cython."""

import math
import os
import threading
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dctbg.detect._correlation import CorrelationModel
from dctbg.detect._model import Model
from dctbg.detect.cues._model import CueModel
from dctbg.detect.cues.weights import default_networks
from dctbg.detect.detection import Detection
from dctbg.detect.planes import resampled
from dctbg.frame import Frame
from dctbg.jpeg import read_dct
from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.limits import MAX_BYTES, MAX_PIXELS
from dctbg.ops import MatchTable
from dctbg.storage import load_arrays, save_arrays

Picture: TypeAlias = Frame | bytes | bytearray | memoryview | DCTImage | NDArray[np.uint8]
FilePath: TypeAlias = str | os.PathLike[str]

_FORMAT = "detector", 1


class Detector:
    """Finds foreground and motion in the frames of one fixed camera, and learns its background as it goes.

    `cues` is "all", or "correlation" for Ardö and Åström's detector, which takes a `table` from
    `dctbg calibrate`. `fps` is the rate assumed for frames that carry no time. `sensitivity` is from 0 to 1.
    `background` is a picture of the empty scene, of the frames' size, to start from.

    When the frames' size or sampling changes, it starts afresh. Calls from several threads take turns.
    """

    def __init__(
        self,
        cues: Literal["all", "correlation"] = "all",
        *,
        fps: float = 25,
        sensitivity: float = 0.5,
        background: Picture | FilePath | None = None,
        table: MatchTable | FilePath | None = None,
        max_pixels: int = MAX_PIXELS,
        max_bytes: int = MAX_BYTES,
    ) -> None:
        if cues not in ("all", "correlation"):
            raise ValueError(f"cues must be 'all' or 'correlation', not {cues!r}")
        if not 0 < fps < math.inf:
            raise ValueError(f"fps must be a positive number, not {fps}")
        if not 0 <= sensitivity <= 1:
            raise ValueError(f"sensitivity must be from 0 to 1, not {sensitivity}")
        if table is not None and cues != "correlation":
            raise ValueError("a calibration table is only for cues='correlation'")
        self._settings = {"cues": cues, "fps": float(fps), "sensitivity": float(sensitivity)}
        self._table = MatchTable.load(table) if isinstance(table, str | os.PathLike) else table
        self._max_pixels = max_pixels
        self._lock = threading.Lock()

        limits = max_pixels, max_bytes
        self._model: Model
        if cues == "all":
            self._model = CueModel(default_networks(), fps, sensitivity, limits)
        else:
            self._model = CorrelationModel(self._table or MatchTable.default(), fps, sensitivity, limits)

        if isinstance(background, str | os.PathLike):
            background = read_dct(background, max_pixels=max_pixels, max_bytes=max_bytes)
        if background is not None:
            self._model.seed(_coded(background))
        self._awaits_first_frame = background is not None

    def detect(self, frame: Picture, mask: bool = False) -> Detection:
        """Find the foreground of the next frame: a Frame, JPEG bytes, a DCTImage, or RGB or grey pixels.

        A damaged frame raises JpegError and changes nothing.
        """
        picture, time = (frame.data, frame.time) if isinstance(frame, Frame) else (_coded(frame), math.nan)
        with self._lock:
            if self._awaits_first_frame:
                self._fit_background_to(picture)
            return self._model.step(picture, time, mask)

    def apply(self, frame: Picture) -> NDArray[np.uint8]:
        """As OpenCV's subtractors: a `(height, width)` mask, 255 on foreground and 0 elsewhere."""
        return self.detect(frame, True).mask

    def background(self) -> DCTImage:
        """The scene as the detector believes it looks when empty."""
        with self._lock:
            if self._model.geometry is None:
                raise ValueError("the detector has no background before its first frame")
            return self._model.background()

    def save(self, path: FilePath) -> None:
        """Store the settings and all that was learned. The file is replaced whole or not at all."""
        arrays: dict[str, Any] = dict(self._settings)
        if self._table:
            arrays |= {"matches": self._table.matches, "mismatches": self._table.mismatches}
        with self._lock:
            if self._model.geometry is not None:
                arrays |= self._model.snapshot()
            arrays["awaits_first_frame"] = self._awaits_first_frame
        save_arrays(path, *_FORMAT, arrays)

    @classmethod
    def load(cls, path: FilePath, *, max_pixels: int = MAX_PIXELS, max_bytes: int = MAX_BYTES) -> Self:
        """A detector that continues exactly where the saved one was. Any other file raises ValueError."""
        with load_arrays(path, *_FORMAT) as arrays:
            detector = cls(
                arrays["cues"].item(),
                fps=arrays["fps"].item(),
                sensitivity=arrays["sensitivity"].item(),
                table=MatchTable(arrays["matches"], arrays["mismatches"]) if "matches" in arrays else None,
                max_pixels=max_pixels,
                max_bytes=max_bytes,
            )
            if "size" in arrays:
                detector._model.restore(arrays)
                detector._awaits_first_frame = bool(arrays["awaits_first_frame"])
        return detector

    def restore(self, path: FilePath) -> None:
        """Take over what a saved detector with the same cues had learned, but keep these settings."""
        saved = self.load(path, max_pixels=self._max_pixels)
        if saved._settings["cues"] != self._settings["cues"]:
            raise ValueError(f"{path} was saved with cues={saved._settings['cues']!r}")
        if saved._model.geometry is not None:
            with self._lock:
                self._model.restore(saved._model.snapshot())
                self._awaits_first_frame = saved._awaits_first_frame

    def _fit_background_to(self, picture: object) -> None:
        """Give the starting background the first frame's sampling. Another size is most likely a mistake."""
        width, height, sampling = geometry = self._model.geometry_of(picture)
        if geometry != self._model.geometry:
            given = self._model.background()
            if (given.width, given.height) != (width, height):
                raise ValueError(
                    f"the background is {given.width}x{given.height}, but the frames are {width}x{height}"
                )
            self._model.seed(resampled(given, sampling))
        self._awaits_first_frame = False


def _coded(picture: Picture) -> object:
    """What the decoder takes: bytes or a DCTImage."""
    if isinstance(picture, Frame):
        return picture.data
    if isinstance(picture, np.ndarray) and picture.ndim > 1:
        return DCTImage.from_pixels(picture)
    return picture
