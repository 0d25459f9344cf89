"""Motion detection, background recovery and DCT coefficients, straight from JPEG blocks."""

import importlib.util
from typing import TYPE_CHECKING

from dctbg.errors import (
    CorruptJpegError,
    JpegError,
    JpegTooLargeError,
    SourceError,
    TruncatedJpegError,
    UnsupportedJpegError,
)
from dctbg.frame import Frame

__version__ = "0.1.0"

if not importlib.util.find_spec("dctbg._huffman"):  # a clone hides the copy that was installed from it
    raise ImportError(
        f"{__path__[0]} is not compiled: run Python in another folder, or use `pip install -e .`"
    )

# These names load on first use, so that the command line can start, and configure NumPy, before importing it.
_HOMES = {
    "DCTImage": "dctbg.jpeg.image",
    "Box": "dctbg.detect",
    "Detection": "dctbg.detect",
    "Detector": "dctbg.detect",
    "estimate_background": "dctbg.background",
    "open": "dctbg.sources",
    "ops": "dctbg.ops",
    "read_dct": "dctbg.jpeg",
    "read_dct_batch": "dctbg.jpeg",
}

if TYPE_CHECKING:
    from dctbg import ops
    from dctbg.background import estimate_background
    from dctbg.detect import Box, Detection, Detector
    from dctbg.jpeg import read_dct, read_dct_batch
    from dctbg.jpeg.image import DCTImage
    from dctbg.sources import open
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'dctbg' has no attribute {name!r}")
        home = importlib.import_module(_HOMES[name])
        globals()[name] = home if name == "ops" else getattr(home, name)
        return globals()[name]

    def __dir__():
        return __all__


__all__ = [
    "Box",
    "CorruptJpegError",
    "DCTImage",
    "Detection",
    "Detector",
    "Frame",
    "JpegError",
    "JpegTooLargeError",
    "SourceError",
    "TruncatedJpegError",
    "UnsupportedJpegError",
    "estimate_background",
    "open",
    "ops",
    "read_dct",
    "read_dct_batch",
]
