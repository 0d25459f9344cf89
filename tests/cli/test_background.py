"""dctbg background."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dctbg.bench.scene import Scene

SCENE = Scene(160, 120, clouds=0)


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "street.mjpeg").write_bytes(b"".join(SCENE.jpeg(9 * i, quality=95) for i in range(20)))
    return "street.mjpeg"


def error(path):
    return np.abs(np.float32(Image.open(path).convert("L")) - Image.fromarray(SCENE.background).convert("L"))


@pytest.mark.parametrize(("name", "kind"), [("empty.jpg", "JPEG"), ("EMPTY.PNG", "PNG")])
def test_it_writes_the_empty_scene(dctbg_here, recording, name, kind):
    result = dctbg_here("background", recording, "-o", name)
    assert (result.status, result.out, result.err) == (0, "", "")
    assert Image.open(name).format == kind
    assert error(name).mean() < 2


def test_photos_can_be_named_one_by_one(dctbg_here):
    for name, left in ("a.png", 20), ("b.jpg", 100):
        pixels = SCENE.background
        pixels[62:90, left : left + 21] = 250, 240, 30
        Image.fromarray(pixels).save(name, quality=95)
    assert dctbg_here("background", "a.png", "b.jpg", "-o", "empty.png").status == 0
    assert error("empty.png").max() < 40


@pytest.mark.parametrize("name", ["empty.jpg", "empty.png"])
def test_upright_photos_stay_upright_and_pass_on_no_other_metadata(dctbg_here, name):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "the photographer"})
    for photo in "a.jpg", "b.jpg":
        Image.fromarray(SCENE.background).save(photo, exif=exif)
    assert dctbg_here("background", "a.jpg", "b.jpg", "-o", name).status == 0
    assert dict(Image.open(name).getexif()) == {0x0112: 6}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("rest", [b"", b"garbage!", b"II*\0", b"II*\0\x08\0\0\0\x05"])
def test_broken_metadata_is_passed_over(dctbg_here, rest):
    for photo in "a.jpg", "b.jpg":
        Image.fromarray(SCENE.background).save(photo, exif=b"Exif\0\0" + rest)
    assert dctbg_here("background", "a.jpg", "b.jpg", "-o", "empty.jpg").status == 0
    assert not Image.open("empty.jpg").getexif()


def test_the_variance_as_numbers_and_as_a_picture(dctbg_here, recording):
    assert dctbg_here("background", recording, "-o", "a.jpg", "--variance", "v.npy").status == 0
    result = dctbg_here("background", recording, "-o", "b.jpg", "--variance", "v.png")
    variance = np.load("v.npy")
    assert f"white is a variance of {variance.max():.0f}" in result.err
    np.testing.assert_allclose(Image.open("v.png"), variance * 255 / variance.max(), atol=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("street.mjpeg -o out.gif", "must end in one of .jpg"),
        ("street.mjpeg -o out.png --variance out.png", "the same file"),
        ("street.mjpeg -o small.jpg", "already exists"),
        ("street.mjpeg small.jpg -o small.jpg --force", "is also an input"),
        ("street.mjpeg small.jpg -o out.png", "differ in size: 160x120 and 16x8"),
        ("small.jpg -o out.png", "at least two frames"),
        ("missing.avi -o out.png", "missing.avi"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(dctbg_here, recording, arguments, message):
    Image.new("RGB", (16, 8)).save("small.jpg")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = dctbg_here("background", *arguments.split())
    assert result.status != 0
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
