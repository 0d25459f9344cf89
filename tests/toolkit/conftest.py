import io

import numpy as np
import pytest
from PIL import Image

from dctbg import DCTImage
from dctbg.bench.scene import Scene
from dctbg.jpeg import transform


@pytest.fixture(scope="session")
def street():
    """RGB, with sides that are not multiples of 8."""
    return Scene(163, 117).pixels(5)


@pytest.fixture(scope="session")
def by_pillow():
    def encode(pixels, mode=None, **options):
        file = io.BytesIO()
        Image.fromarray(pixels).convert(mode).save(file, "JPEG", **options)
        return file.getvalue()

    return encode


@pytest.fixture
def by_jpeglib(tmp_path):
    """Reads bytes with `jpeglib.read_dct`, or their luma with `read_spatial`."""
    jpeglib = pytest.importorskip("jpeglib")  # it has no wheel for Linux on ARM
    jpeglib.version.set("turbo210")

    def read(jpeg, gray_pixels=False):
        path = tmp_path / "oracle.jpg"
        path.write_bytes(jpeg)
        if gray_pixels:
            return jpeglib.read_spatial(str(path), jpeglib.JCS_GRAYSCALE).spatial[..., 0]
        return jpeglib.read_dct(str(path))

    return read


@pytest.fixture(scope="session")
def made_up():
    """A picture of noise in any colour space and sampling, built without the code under test."""

    def make(color_space, sampling, width=53, height=37):
        rng, planes = np.random.default_rng(width), []
        most_h, most_v = np.max(sampling, axis=0)
        for h, v in sampling:
            samples = rng.integers(-100, 100, (-(-height * v // most_v), -(-width * h // most_h)))
            planes.append(np.rint(transform.forward(transform.tile(samples)) / 4).astype(np.int16))
        tables = np.full((1, 8, 8), 4, np.uint16)
        return DCTImage(width, height, planes, tables, (0,) * len(planes), sampling, color_space)

    return make


@pytest.fixture(
    params=[
        "gray 11",
        "gray 22",
        "YCbCr 11 11 11",
        "YCbCr 21 11 11",
        "YCbCr 22 11 11",
        "YCbCr 12 11 11",
        "YCbCr 22 12 12",
        "YCbCr 41 11 11",
        "YCbCr 13 11 11",
        "YCbCr 11 22 21",
        "YCbCr 44 22 11",
        "RGB 11 11 11",
        "CMYK 11 11 11 11",
        "YCCK 22 11 11 22",
        "YCCK 22 22 22 22",
    ]
)
def layout(request):
    """A colour space and its sampling factors."""
    color_space, *factors = request.param.split()
    return color_space, tuple((int(h), int(v)) for h, v in factors)
