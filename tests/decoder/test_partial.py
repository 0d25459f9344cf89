"""A partial read gives all that is certain, and marks nothing else as valid."""

import io
import re

import numpy as np
import pytest
from handmade import EOI, SOF2, Handmade, photo, restart_offsets
from PIL import Image

import dctbg
from dctbg.jpeg._decoder import Decoder

ROWS = photo(width=160, height=160, subsampling=1, restart_marker_rows=1)  # one interval a row of blocks
MARKERS = restart_offsets(ROWS)


def salvage(data, whole):
    image, expected = dctbg.read_dct(data, partial=True), dctbg.read_dct(whole)
    for plane, right, valid in zip(image.planes, expected.planes, image.valid, strict=True):
        assert np.array_equal(plane[valid], right[valid])
    return image


def lost_rows(data):
    image = salvage(data, ROWS)
    assert not image.Y[~image.valid[0]].any()
    return np.flatnonzero(~image.valid[0].all(axis=1)).tolist()


@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 3}, {"progressive": True}])
def test_a_whole_file_is_all_valid(options):
    data = photo(**options)
    assert dctbg.read_dct(data).valid is None
    assert all(mask.all() for mask in salvage(data, data).valid)


@pytest.mark.parametrize("interval", [0, 3])
def test_a_cut_file_gives_the_blocks_before_the_cut(interval, cpu_level):
    data = photo(width=320, height=240, restart_marker_blocks=interval)
    for size in range(700, len(data) - 2, 97):
        image = salvage(data[:size], data)
        assert image.valid[0].mean() == pytest.approx((size - 625) / (len(data) - 625), abs=0.03)
        assert not image.Y[~image.valid[0]].any()


def test_reading_resumes_after_a_bad_restart_marker():
    at = MARKERS[5]
    assert lost_rows(ROWS[:at] + ROWS[at + 2 :]) == [5, 6]
    assert lost_rows(ROWS[: at - 40] + ROWS[MARKERS[7] + 30 :]) == [5, 6, 7, 8]
    assert lost_rows(ROWS[: at + 1] + b"\xd1" + ROWS[at + 2 :]) == [5, 6]
    assert lost_rows(ROWS[: at - 50] + b"\xff\xd1" + ROWS[at - 50 :]) == [5]
    assert lost_rows(ROWS[: at - 50] + ROWS[at:]) == [5]


def test_reading_does_not_resume_where_the_count_is_in_doubt():
    assert lost_rows(ROWS[: MARKERS[2]] + ROWS[MARKERS[11] + 2 :]) == list(range(2, 20))


def test_scans_before_the_cut_stand():
    made = Handmade(64, 64, ((1, 1),) * 3)
    data = made.header() + made.scan([0]) + made.scan([1])[:200]
    with pytest.raises(dctbg.TruncatedJpegError):
        dctbg.read_dct(made.header() + made.scan([0]) + EOI)
    luma, cb, cr = salvage(data, made.sequential()).valid
    assert luma.all() and 0 < cb.mean() < 1 and not cr.any()


def test_a_cut_progressive_file_keeps_its_coarse_values_but_they_are_not_valid():
    made = Handmade(64, 64)
    opening, last = made.header(SOF2) + made.scan([0], 0, 0), made.scan([0], 1, 63)
    image = salvage(opening, made.sequential())
    assert not image.valid[0].any() and np.array_equal(image.Y[..., 0, 0], made.planes[0][..., 0, 0])
    assert 0.3 < salvage(opening + last[: len(last) // 2], made.sequential()).valid[0].mean() < 0.7


def test_a_progressive_file_cut_anywhere_raises():
    data = photo(width=64, height=48, progressive=True)
    for size in range(300, len(data) - 2, 3):
        with pytest.raises(dctbg.TruncatedJpegError):
            dctbg.read_dct(data[:size])
        salvage(data[:size], data)


@pytest.mark.parametrize("luma_only", [False, True])
@pytest.mark.parametrize("ending", [EOI, bytes(5000), bytes(5000) + EOI], ids=["EOI", "zeros", "both"])
def test_no_ending_completes_a_cut_progressive_file(ending, luma_only):
    data = photo(width=64, height=48, progressive=True, quality=95)
    scans = [found.span(1) for found in re.finditer(rb"\xff\xda.{12}(.*?)(?=\xff[^\0])", data, re.DOTALL)]
    assert len(scans) == 10
    for start, stop in scans:
        cut = data[: (start + stop) // 2] + ending
        with pytest.raises(dctbg.JpegError):
            dctbg.read_dct(cut, luma_only=luma_only)
        assert not salvage(cut, data).valid[0].all()
    assert np.array_equal(dctbg.read_dct(data[:-2] + ending, luma_only=luma_only).Y, dctbg.read_dct(data).Y)


def test_zeros_do_not_complete_the_last_of_three_scans():
    made = Handmade(64, 64, ((1, 1),) * 3)
    data = made.header() + made.scan([0]) + made.scan([1]) + made.scan([2])[:-100] + bytes(5000) + EOI
    with pytest.raises(dctbg.TruncatedJpegError):
        dctbg.read_dct(data)
    assert 0 < salvage(data, made.sequential()).valid[2].mean() < 1


def test_a_flat_progressive_picture_may_end_its_scans_in_zeros():
    grey = np.full((240, 320), 128, np.uint8)
    Image.fromarray(grey).save(file := io.BytesIO(), "JPEG", progressive=True)
    assert bytes(20) + b"\xff\xc4" in file.getvalue()
    assert np.array_equal(dctbg.read_dct(file.getvalue()).to_gray(), grey)


def test_detectors_refuse_a_partly_read_picture():
    with pytest.raises(dctbg.CorruptJpegError, match="partly"):
        Decoder().check(dctbg.read_dct(ROWS[:2000], partial=True))
