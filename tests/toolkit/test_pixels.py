import io

import numpy as np
import pytest
from PIL import Image

from dctbg import DCTImage, read_dct
from dctbg.jpeg import transform

pytestmark = pytest.mark.usefixtures("cpu_level")


def distance(ours, theirs):
    assert ours.shape == np.shape(theirs)
    return np.abs(ours.astype(int) - theirs)


@pytest.mark.parametrize("size", [(53, 37), (1, 1), (4, 17), (32, 16)])
def test_to_rgb_is_within_rounding_of_libjpeg(made_up, layout, size):
    image = made_up(*layout, *size)
    errors = distance(image.to_rgb(), Image.open(io.BytesIO(image.to_bytes())).convert("RGB"))
    assert errors.max() <= 3  # one in Y, and one in Cb counts 1.8 times in blue
    assert errors.size < 1000 or errors.mean() < 0.25


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_to_gray_is_within_rounding_of_libjpeg(street, by_pillow, mode):
    jpeg = by_pillow(street, mode, quality=30)
    theirs = Image.open(io.BytesIO(jpeg))
    theirs.draft("L", None)
    assert distance(read_dct(jpeg).to_gray(), theirs.convert("L")).max() <= 1 + (mode == "CMYK")


def test_fractional_sampling_which_libjpeg_cannot_show(made_up):
    image = made_up("RGB", ((3, 3), (2, 2), (1, 1)))
    for number, plane in enumerate(image.planes):
        plane[:] = 0
        plane[..., 0, 0] = 20 * number
    assert np.array_equal(image.to_rgb(), np.broadcast_to([128, 138, 148], (37, 53, 3)))


def test_colour_conversion_rounds_the_jfif_formulas():
    """On flat blocks at quality 100, where DC is eight times a sample's distance from 128."""
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    cube = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(len(levels), -1, 3)
    matrix = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
    centre = [0, 128, 128]
    image = DCTImage.from_pixels(cube.repeat(8, axis=0).repeat(8, axis=1), quality=100, sampling="4:4:4")
    samples = np.dstack([plane[..., 0, 0] / 8 + 128 for plane in image.planes])
    assert np.abs(samples - (cube @ matrix.T + centre)).max() < 0.52

    for number, plane in enumerate(image.planes):
        plane[..., 0, 0] = 8 * (cube[..., number].astype(int) - 128)
    expected = ((cube - centre) @ np.linalg.inv(matrix).T).clip(0, 255)
    assert np.abs(image.to_rgb()[::8, ::8] - expected).max() < 0.52


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2", "4:4:4", "gray"])
def test_from_pixels_is_within_a_step_of_libjpeg(street, by_pillow, sampling):
    options = {"mode": "L"} if sampling == "gray" else {"subsampling": sampling}
    theirs = read_dct(by_pillow(street, quality=85, **options))
    ours = DCTImage.from_pixels(street, quality=85, sampling=sampling)
    assert repr(ours) == repr(theirs)
    for errors in map(distance, ours.planes, theirs.planes):
        assert errors.max() <= 1
        assert errors.mean() < 0.01


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2", "4:4:4"])
@pytest.mark.parametrize("size", [(1, 1), (2, 18), (17, 33), (34, 64), (47, 31)])
def test_the_last_row_and_column_fill_up_the_blocks(street, sampling, size):
    picture = street[: size[0], : size[1]]
    image = DCTImage.from_pixels(picture, quality=100, sampling=sampling)
    for plane, blocks in enumerate(image.planes):
        width, height = image.plane_size(plane)
        samples = transform.untile(transform.inverse(blocks))
        assert np.abs(samples - transform.untile(transform.tile(samples[:height, :width]))).max() < 2


@pytest.mark.parametrize("shape", [(1, 1), (9, 30), (30, 9, 1)])
def test_black_and_white_survive_the_highest_quality(shape):
    pixels = np.random.default_rng(0).integers(0, 2, shape, np.uint8) * 255
    image = read_dct(DCTImage.from_pixels(pixels, quality=100).to_bytes())
    assert distance(image.to_gray(), pixels.reshape(shape[:2])).max() <= 1


def test_from_pixels_takes_views_and_pillow_images(street):
    expected = DCTImage.from_pixels(street).to_bytes()
    assert DCTImage.from_pixels(street[..., ::-1].copy()[..., ::-1]).to_bytes() == expected
    assert DCTImage.from_pixels(np.asfortranarray(street)).to_bytes() == expected
    assert DCTImage.from_pixels(Image.fromarray(street)).to_bytes() == expected


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        (np.zeros((8, 8)), {}, "uint8"),
        (np.zeros((8, 8, 4), np.uint8), {}, r"not \(8, 8, 4\)"),
        (np.zeros((0, 8), np.uint8), {}, r"not \(0, 8\)"),
        (np.zeros((8, 8), np.uint8), {"quality": 0.9}, "from 1 to 100"),
        (np.zeros((8, 8), np.uint8), {"sampling": "420"}, "4:2:0"),
    ],
)
def test_from_pixels_names_a_mistake(pixels, options, message):
    with pytest.raises(ValueError, match=message):
        DCTImage.from_pixels(pixels, **options)
