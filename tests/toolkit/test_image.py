import pickle

import numpy as np
import pytest
from scipy import fft

from dctbg import DCTImage, JpegError, read_dct
from dctbg.jpeg import transform
from dctbg.jpeg.quality import estimate_quality, quality_tables


def test_planes_have_jpeglibs_names(street, by_pillow):
    gray, color, cmyk = (read_dct(by_pillow(street, mode)) for mode in ("L", "RGB", "CMYK"))
    assert (gray.Cb, gray.Cr, gray.K, color.K) == (None,) * 4
    assert [id(plane) for plane in cmyk.planes] == [id(cmyk.Y), id(cmyk.Cb), id(cmyk.Cr), id(cmyk.K)]
    assert repr(color) == "<DCTImage 163x117 YCbCr 2x2,1x1,1x1>"
    color.Cr = np.zeros_like(color.Cr)
    assert not color.planes[2].any()
    with pytest.raises(ValueError, match="no plane 'Cb', only Y"):
        gray.Cb = color.Cb


def test_dequantized_uses_the_planes_own_table_and_does_not_overflow(street):
    image = DCTImage.from_pixels(street)
    image.qt[1] = 60_000
    image.Cr[0, 0] = -1000
    assert image.dequantized("Cr")[0, 0, 0, 0] == image.dequantized(2)[0, 0, 7, 7] == -60_000_000
    assert np.array_equal(image.dequantized("Y"), image.Y * quality_tables(90)[0].astype(int))


def test_pickling_keeps_everything(street, by_pillow):
    image = read_dct(by_pillow(street, comment=b"\xff\x00"), partial=True)
    copy = pickle.loads(pickle.dumps(image))
    assert copy.to_bytes() == image.to_bytes()
    assert np.array_equal(copy.valid[1], image.valid[1])


@pytest.mark.parametrize("use", [DCTImage.to_rgb, DCTImage.to_gray, DCTImage.to_bytes])
@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("width", 400, r"Y must have the shape \(15, 50, 8, 8\)"),
        ("height", 0, "cannot be 163x0"),
        ("Cb", np.zeros((8, 11, 64)), "Cb must have the shape"),
        ("Y", np.full((15, 21, 8, 8), 0.5), "whole numbers"),
        ("Y", np.full((15, 21, 8, 8), np.nan), "whole numbers"),
        ("Y", np.full((15, 21, 8, 8), 65_537), "fit in int16"),
        ("qt", np.full((2, 8, 8), -1), "fit in uint16"),
        ("quant_tbl_no", (0, 1, 2), "does not hold"),
        ("color_space", "CMYK", "do not make a CMYK picture"),
        ("sampling", ((2, 2), (0, 1), (1, 1)), "from 1 to 4"),
    ],
)
def test_fields_that_disagree_are_named(street, use, field, value, message):
    image = DCTImage.from_pixels(street)
    setattr(image, field, value)
    with pytest.raises(JpegError, match=message):
        use(image)


@pytest.mark.parametrize("quality", [3, 30, 49, 50, 75, 99, 100])
def test_the_quality_scale_is_libjpegs(street, by_pillow, quality):
    tables = read_dct(by_pillow(street, quality=quality)).qt
    assert np.array_equal(quality_tables(quality), tables)
    assert estimate_quality(tables[0]) == quality


def test_the_transform_is_the_orthonormal_dct(street):
    blocks = transform.tile(street[..., 0])
    expected = fft.dctn(blocks.astype(float), axes=(2, 3), norm="ortho")
    np.testing.assert_allclose(transform.forward(blocks), expected, atol=1e-9)
    padded = np.pad(street[..., 0], ((0, 3), (0, 5)), "edge")
    np.testing.assert_allclose(transform.untile(transform.inverse(expected)), padded, atol=1e-9)
