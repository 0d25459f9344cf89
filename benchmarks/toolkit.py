"""The contenders for the toolkit's jobs, which speed.py runs when they are named.

The pixel peers have no coefficients, so they start from bytes or end with them.
"""

import io
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg
from PIL import Image

import dctbg
from dctbg import DCTImage, ops, read_dct
from dctbg.bench.contenders import pillow_decode
from dctbg.bench.harness import Contender, Work
from dctbg.jpeg import read_header
from dctbg.jpeg.image import SAMPLINGS
from dctbg.jpeg.quality import estimate_quality

JOBS = "write", "to_rgb", "to_gray", "from_pixels", "progressive", "batch", "dequantized", "correlate"
BATCH = 8

eighth = partial(simplejpeg.decode_jpeg, colorspace="GRAY", min_factor=8, min_height=1, min_width=1)


def contenders(folder: Path) -> list[Contender]:
    """`folder` takes the files that they write."""

    def entry(job: str, name: str, work: Work, prepare: Callable[[bytes], Any] = bytes) -> Contender:
        return Contender(job, name, lambda: work, name.startswith("dctbg"), prepare)

    target = folder / "written.jpg"
    everyone = [
        entry("write", "dctbg write_dct", lambda image: image.write_dct(target), read_dct),
        entry("to_rgb", "dctbg to_rgb", DCTImage.to_rgb, read_dct),
        entry("to_rgb", "simplejpeg decode", simplejpeg.decode_jpeg),
        entry("to_rgb", "Pillow decode", pillow_decode),
        entry("to_gray", "dctbg to_gray", DCTImage.to_gray, read_dct),
        entry("to_gray", "simplejpeg grey decode", partial(simplejpeg.decode_jpeg, colorspace="GRAY")),
        entry("from_pixels", "dctbg from_pixels", our_encode, pixels_and_coding),
        entry("from_pixels", "simplejpeg encode", simplejpeg_encode, pixels_and_coding),
        entry("from_pixels", "Pillow encode", pillow_encode, pixels_and_coding),
        entry("progressive", "dctbg read_dct, progressive", read_dct, as_progressive),
        entry("progressive", "simplejpeg 1/8 grey decode", eighth, as_progressive),
        entry(
            "batch", "dctbg read_dct_batch of 8", lambda jpeg: dctbg.read_dct_batch([jpeg] * BATCH, threads=1)
        ),
        entry("batch", "simplejpeg 1/8, 8 times", lambda jpeg: [eighth(jpeg) for _ in range(BATCH)]),
        entry("dequantized", "dctbg dequantized", DCTImage.dequantized, read_dct),
        entry("dequantized", "NumPy multiply", lambda image: image.Y * image.qt[0], read_dct),
        entry("correlate", "dctbg ops.correlate", lambda pair: ops.correlate(*pair), rows_and_next),
        entry("correlate", "NumPy einsum", numpy_correlate, rows_and_next),
    ]
    try:
        import jpeglib
    except ImportError:  # it has no wheel for Linux on ARM
        return everyone
    jpeglib.version.set("turbo210")

    def saved(jpeg: bytes) -> str:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(jpeg)
        return file.name

    def loaded(path: str) -> Any:
        image = jpeglib.read_dct(path)
        image.load()
        return image

    return [
        *everyone,
        entry("read", "jpeglib read_dct", loaded, saved),
        entry(
            "write", "jpeglib write_dct", lambda it: it.write_dct(str(target)), lambda it: loaded(saved(it))
        ),
    ]


def pixels_and_coding(jpeg: bytes) -> tuple[np.ndarray, int, str]:
    """A frame's pixels, with the quality and the sampling that it had."""
    header = read_header(jpeg)
    sampling = next((name for name, factors in SAMPLINGS.items() if factors == header.sampling), "4:2:0")
    return pillow_decode(jpeg), estimate_quality(header.qt[0]), sampling


def our_encode(frame: tuple[np.ndarray, int, str]) -> DCTImage:
    pixels, quality, sampling = frame
    return DCTImage.from_pixels(pixels, quality=quality, sampling=sampling)


def simplejpeg_encode(frame: tuple[np.ndarray, int, str]) -> bytes:
    pixels, quality, sampling = frame
    if sampling == "gray":
        return simplejpeg.encode_jpeg(pixels[..., None], quality, "GRAY", "Gray")
    return simplejpeg.encode_jpeg(pixels, quality, "RGB", sampling.replace(":", ""))


def pillow_encode(frame: tuple[np.ndarray, int, str], progressive: bool = False) -> bytes:
    (pixels, quality, sampling), file = frame, io.BytesIO()
    subsampling = sampling.replace("gray", "4:4:4")
    Image.fromarray(pixels).save(
        file, "JPEG", quality=quality, subsampling=subsampling, progressive=progressive
    )
    return file.getvalue()


def as_progressive(jpeg: bytes) -> bytes:
    return pillow_encode(pixels_and_coding(jpeg), progressive=True)


def rows_and_next(jpeg: bytes) -> tuple[np.ndarray, np.ndarray]:
    blocks = read_dct(jpeg).dequantized()
    return blocks[:-1], blocks[1:]


def numpy_correlate(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    a, b = (blocks.reshape(-1, 64)[:, 1:] for blocks in pair)
    dot = partial(np.einsum, "ij,ij->i")
    return dot(a, b) / np.sqrt(dot(a, a) * dot(b, b).astype(float) + 1e-9)
