import io

import numpy as np
import pytest
from PIL import Image

from dctbg import DCTImage, JpegError, read_dct


def assert_same_coefficients(ours, theirs):
    for number, plane in enumerate(ours.planes):
        assert np.array_equal(getattr(theirs, ("Y", "Cb", "Cr", "K")[number]), plane)
        assert np.array_equal(theirs.qt[theirs.quant_tbl_no[number]], ours.steps(number))


@pytest.mark.parametrize("size", [(53, 37), (1, 1), (64, 48)])
def test_every_layout_is_written_without_loss(made_up, layout, size, by_jpeglib):
    image = made_up(*layout, *size)
    jpeg = image.to_bytes()
    assert_same_coefficients(image, by_jpeglib(jpeg))
    assert_same_coefficients(image, read_dct(jpeg))
    assert read_dct(jpeg).color_space == image.color_space


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2", "4:4:4"])
@pytest.mark.parametrize("quality", [5, 75, 100])
def test_a_plain_libjpeg_file_comes_back_byte_for_byte(street, by_pillow, sampling, quality, cpu_level):
    jpeg = by_pillow(street, quality=quality, subsampling=sampling)
    assert read_dct(jpeg).to_bytes() == jpeg


@pytest.mark.parametrize("density", [0.01, 0.05, 0.5, 1])
def test_long_runs_and_the_largest_values(made_up, by_jpeglib, density, cpu_level):
    image, rng = made_up("gray", ((1, 1),), 200, 80), np.random.default_rng(0)
    values = rng.choice([-1023, -512, -511, -1, 1, 255, 512, 1023], image.Y.shape)
    image.Y = values * (rng.random(values.shape) < density)
    image.Y[0, :2, 0, 0] = -1024, 1023
    assert_same_coefficients(image, by_jpeglib(image.to_bytes()))


def test_progressive_files_and_16_bit_tables(street, by_pillow, by_jpeglib):
    jpeg = by_pillow(street, progressive=True, qtables=[list(range(200, 328, 2))] * 2)
    image = read_dct(jpeg)
    assert image.qt.max() > 255
    assert_same_coefficients(image, by_jpeglib(image.to_bytes()))
    assert np.array_equal(Image.open(io.BytesIO(image.to_bytes())), Image.open(io.BytesIO(jpeg)))


def test_metadata_is_kept(street, by_pillow):
    exif, profile = Image.Exif(), bytes(range(256)) * 400
    exif[0x0112] = 6
    jpeg = by_pillow(street, exif=exif, icc_profile=profile, comment=b"\xff\xd9\0", dpi=(300, 300))
    written = Image.open(io.BytesIO(read_dct(jpeg).to_bytes()))
    assert written.applist == Image.open(io.BytesIO(jpeg)).applist
    assert (written.getexif()[0x0112], written.info["icc_profile"]) == (6, profile)


def test_an_index_of_further_pictures_is_dropped_with_them(street):
    file, picture = io.BytesIO(), Image.fromarray(street)
    picture.save(file, "MPO", save_all=True, append_images=[picture])
    assert Image.open(io.BytesIO(read_dct(file.getvalue()).to_bytes())).format == "JPEG"


@pytest.mark.parametrize(
    ("options", "color_space"),
    [({}, "RGB"), ({"keep_rgb": True}, "YCbCr"), ({"mode": "CMYK"}, "YCCK")],
)
def test_markers_never_contradict_the_colour_space(street, by_pillow, options, color_space):
    image = read_dct(by_pillow(street, **options))
    image.color_space = color_space
    shown = Image.open(io.BytesIO(image.to_bytes())).convert("RGB")
    assert np.abs(image.to_rgb().astype(int) - shown).max() <= 3


def test_luma_only_and_dequantised_reads_can_be_written(street, by_pillow):
    jpeg = by_pillow(street)
    for options in {"luma_only": True}, {"dequantize": True}:
        written = read_dct(read_dct(jpeg, **options).to_bytes())
        assert np.array_equal(written.dequantized("Y"), read_dct(jpeg).dequantized("Y"))


def test_writes_to_paths_and_files(street, tmp_path):
    image, file = DCTImage.from_pixels(street), io.BytesIO()
    image.write_dct(file)
    image.write_dct(str(tmp_path / "a.jpg"))
    assert (tmp_path / "a.jpg").read_bytes() == file.getvalue() == image.to_bytes()


@pytest.mark.parametrize(
    ("place", "value"), [((0, 1), 1024), ((7, 7), -1024), ((0, 0), 4000), ((3, 3), -32768)]
)
def test_a_value_that_jpeg_cannot_hold_leaves_the_file_alone(street, tmp_path, place, value):
    image, path = DCTImage.from_pixels(street), tmp_path / "a.jpg"
    path.write_bytes(b"precious")
    image.Cr[-1, -1][place] = value
    with pytest.raises(JpegError, match="cannot hold"):
        image.write_dct(path)
    assert path.read_bytes() == b"precious"


def test_other_things_that_jpeg_cannot_hold(street):
    with pytest.raises(JpegError, match="at most 65535"):
        DCTImage.from_pixels(np.zeros((1, 65_536), np.uint8)).to_bytes()
    image = DCTImage.from_pixels(street)
    for marker, message in ((0xFE, bytes(65_534)), "65534 bytes"), ((0xDA, b""), "not 0xDA"):
        image.markers = (marker,)
        with pytest.raises(JpegError, match=message):
            image.to_bytes()
