"""dctbg's stages, and the peers that do the same jobs with libjpeg-turbo and OpenCV."""

import importlib
import io
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

import dctbg
from dctbg.bench.harness import Contender, Work


def our_stages() -> list[Contender]:
    return [
        Contender("read", "dctbg read_dct", lambda: dctbg.read_dct, ours=True),
        Contender("detect", "dctbg detect", partial(_detecting, "all"), ours=True),
        Contender("detect", "dctbg detect, correlation", partial(_detecting, "correlation"), ours=True),
        Contender("mask", "dctbg apply", lambda: dctbg.Detector().apply, ours=True),
    ]


def installed_peers() -> list[Contender]:
    """Pillow, with simplejpeg and OpenCV if they import. MOG2 is fed by the faster of the two decoders."""
    decoders: dict[str, tuple[Work, Work]] = {"Pillow": (_pillow_eighth, pillow_decode)}
    if simplejpeg := _optional("simplejpeg"):
        decode = partial(simplejpeg.decode_jpeg, strict=False)  # many cameras send spare bytes
        eighth = partial(decode, colorspace="GRAY", min_factor=8, min_height=1, min_width=1)
        decoders["simplejpeg"] = eighth, decode
    peers = []
    for name, (small, full) in decoders.items():
        peers += [
            Contender("read", f"{name} 1/8 grey decode", partial(_stateless, small)),
            Contender("read", f"{name} decode", partial(_stateless, full)),
        ]
    if cv2 := _optional("cv2"):
        cv2.setNumThreads(1)
        small, full = decoders.get("simplejpeg", decoders["Pillow"])
        peers += [
            Contender("detect", "1/8 grey decode + MOG2", partial(_mog2_after, cv2, small)),
            Contender("mask", "decode + MOG2", partial(_mog2_after, cv2, full)),
        ]
    return peers


def pillow_decode(jpeg: bytes) -> Any:
    from PIL import Image

    return np.asarray(Image.open(io.BytesIO(jpeg)))


def _pillow_eighth(jpeg: bytes) -> Any:
    from PIL import Image

    picture = Image.open(io.BytesIO(jpeg))
    picture.draft("L", (1, 1))
    return np.asarray(picture)


def _detecting(cues: Literal["all", "correlation"]) -> Work:
    detector = dctbg.Detector(cues)
    return lambda jpeg: detector.detect(jpeg).boxes


def _mog2_after(cv2: Any, decode: Callable[[bytes], Any]) -> Work:
    model = cv2.createBackgroundSubtractorMOG2()
    return lambda jpeg: model.apply(decode(jpeg))


def _stateless(work: Work) -> Work:
    return work


def _optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None
