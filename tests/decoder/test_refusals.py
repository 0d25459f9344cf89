"""Unsupported, oversized and hostile input gets an error that names the cause."""

import io
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from handmade import DHT, DQT, EOI, SOF0, SOF2, SOI, SOS, Handmade, edited, photo, without
from invariants import check_decoders, check_splitter

import dctbg
from dctbg.jpeg._decoder import Decoder

PLAIN = photo(width=32, height=32)
FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("*.jpg"))


def assert_refused(data, error, words, **limits):
    with pytest.raises(error, match=words):
        dctbg.read_dct(data, **limits)
    with pytest.raises(error, match=words):
        Decoder(**limits).check(data)


@pytest.mark.parametrize(
    ("marker", "words"),
    [
        (0xC9, "arithmetic"),
        (0xCA, "arithmetic"),
        (0xC3, "lossless"),
        (0xF7, "JPEG-LS"),
        (0xC5, "hierarchical"),
    ],
)
def test_other_coding_processes(marker, words):
    assert_refused(PLAIN.replace(b"\xff\xc0", bytes([0xFF, marker]), 1), dctbg.UnsupportedJpegError, words)


def test_twelve_bits_and_height_by_dnl():
    assert_refused(edited(PLAIN, SOF0, 0, [12]), dctbg.UnsupportedJpegError, "12-bit")
    assert_refused(edited(PLAIN, SOF0, 1, [0, 0]), dctbg.UnsupportedJpegError, "DNL")


BAD_HEADERS = {
    "width is 0": edited(PLAIN, SOF0, 3, [0, 0]),
    "sampling factors": edited(PLAIN, SOF0, 7, [0x50]),
    "18 blocks": edited(PLAIN, SOF0, 7, [0x44]),
    "quantisation table 0 is missing": without(PLAIN, DQT),
    "before the frame header": without(PLAIN, SOF0),
    "more codes": edited(PLAIN, DHT, 1, [3, 0, 3]),
    "malformed": edited(PLAIN, DHT, 16, [255]),
    "component 9": edited(PLAIN, SOS, 1, [9]),
    "impossible parameters": PLAIN.replace(b"\xff\xc0", b"\xff\xc2", 1),
    "out of order": Handmade(8, 8).header(SOF2) + Handmade(8, 8).scan([0], 1, 63) + EOI,
}


@pytest.mark.parametrize("words", BAD_HEADERS)
def test_bad_headers(words):
    assert_refused(BAD_HEADERS[words], dctbg.CorruptJpegError, words)


def test_limits_are_adjustable():
    assert dctbg.read_dct(PLAIN, max_pixels=1024, max_bytes=len(PLAIN)).width == 32
    assert_refused(PLAIN, dctbg.JpegTooLargeError, "1,023 pixels", max_pixels=1023)
    assert_refused(PLAIN, dctbg.JpegTooLargeError, "100 bytes", max_bytes=100)


def test_a_long_file_is_not_read_past_the_limit():
    file = io.BytesIO(PLAIN + bytes(10**6))
    with pytest.raises(dctbg.JpegTooLargeError):
        dctbg.read_dct(file, max_bytes=5000)
    assert file.tell() == 5001


def test_at_most_256_scans():
    made = Handmade(8, 8)
    opening, band = made.header(SOF2) + made.scan([0], 0, 0), made.scan([0], 1, 63)
    assert np.array_equal(dctbg.read_dct(opening + band * 255 + EOI).Y, made.planes[0])
    assert_refused(opening + band * 256 + EOI, dctbg.JpegTooLargeError, "256 scans")


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.usefixtures("plain_allocator")
@pytest.mark.parametrize(("side", "error"), [(65535, "JpegTooLargeError"), (11300, "TruncatedJpegError")])
def test_a_tiny_file_that_claims_a_huge_picture_is_refused_under_a_memory_cap(side, error):
    script = """if True:
        import resource, sys, dctbg, dctbg.jpeg
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
        dctbg.read_dct(sys.stdin.buffer)
    """
    data = edited(photo(mode="CMYK", progressive=True), SOF2, 1, struct.pack(">HH", side, side))
    assert (
        error.encode()
        in subprocess.run([sys.executable, "-c", script], input=data, capture_output=True).stderr
    )


@pytest.mark.parametrize("unit", [b"\xff", SOI, b"\xff\x00", b"\xff\xd0", b"\xff\xfe\x00\x00"])
def test_megabytes_of_markers(unit):
    """Anything but linear work would not finish."""
    for opening in SOI, PLAIN[:640]:
        check_decoders(opening + unit * (1_000_000 // len(unit)))


def test_a_table_in_which_padding_is_damage_spoils_no_later_picture():
    """Parked lanes decode zeros, and here the first DC code stands for an impossible size."""
    check_decoders(edited(photo(restart_marker_blocks=7), DHT, 17, [15]))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_random_damage(path):
    rng, clean = np.random.default_rng(0), path.read_bytes()
    assert dctbg.read_dct(clean).Y.size
    for _ in range(100):
        data = bytearray(clean)
        for at in rng.integers(len(clean), size=rng.integers(1, 4)):
            data[at : at + rng.integers(3)] = rng.bytes(rng.integers(3))
        check_decoders(bytes(data))
    check_splitter(bytes(data) + clean)
