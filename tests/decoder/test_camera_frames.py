"""What real cameras send: oddities that are harmless, and damage that must not pass."""

import io

import numpy as np
import pytest
from handmade import (
    APP0,
    APP1,
    COM,
    DHT,
    DNL,
    EOI,
    SOI,
    SOS,
    Handmade,
    block_bits,
    edited,
    join,
    pack,
    photo,
    restart_offsets,
    segment,
    split,
    without,
)
from PIL import Image

import dctbg
from dctbg.jpeg import read_header, with_huffman_tables
from dctbg.jpeg._decoder import Decoder

DECODER = Decoder()
PLAIN = photo(subsampling=1)
FRAMES = [PLAIN, *(photo(subsampling=1, restart_marker_blocks=interval) for interval in (2, 70))]
RESTARTS = FRAMES[1]
any_frame = pytest.mark.parametrize("frame", FRAMES, ids=["plain", "many restarts", "few restarts"])


def assert_same(data, clean):
    image, expected = dctbg.read_dct(data), dctbg.read_dct(clean)
    assert all(map(np.array_equal, image.planes, expected.planes)) and np.array_equal(image.qt, expected.qt)
    assert np.array_equal(DECODER.blocks(data), DECODER.blocks(clean))


def assert_damaged(data, error=dctbg.JpegError, match=None):
    for read in dctbg.read_dct, DECODER.check:
        with pytest.raises(error, match=match):
            read(data)


def insert(data, offsets, extra):
    return extra.join(data[start:stop] for start, stop in zip([0, *offsets], [*offsets, None], strict=True))


@pytest.mark.parametrize("tag", [[], [segment(APP0, b"AVI1" + bytes(10))]])
def test_missing_huffman_tables_are_the_standard_ones_and_never_the_last_frames(tag):
    segments, rest = split(without(PLAIN, DHT))
    own_tables = photo(subsampling=1, optimize=True)
    assert_same(own_tables, PLAIN)
    dctbg.read_dct(own_tables), DECODER.check(own_tables)
    assert_same(join(tag + segments, rest), PLAIN)


def test_tables_that_are_present_win_and_the_rest_are_standard():
    segments, rest = split(PLAIN)
    assert_same(join([each for each in segments if each[1] != DHT or each[4] & 1], rest), PLAIN)
    made = Handmade(40, 24, ((2, 1), (1, 1), (1, 1)))
    segments, rest = split(made.sequential())
    table = next(each for each in segments if each[1] == DHT)[4:]
    luma_codes_in_chroma_slot = segment(DHT, b"\x01" + table[1:29] + b"\x11" + table[30:])
    data = join([luma_codes_in_chroma_slot, *(each for each in segments if each[1] != DHT)], rest)
    assert_same(edited(data, SOS, 3, [2, 0x11, 3, 0x11]), made.sequential())


def test_with_huffman_tables_adds_what_an_encoder_would_have_written():
    bare = without(PLAIN, DHT)
    mended = with_huffman_tables(bare)
    assert not read_header(bare).has_huffman_tables and read_header(mended).has_huffman_tables
    tables = [b"".join(each[4:] for each in split(data)[0] if each[1] == DHT) for data in (mended, PLAIN)]
    assert tables[0] == tables[1]
    assert Image.open(io.BytesIO(mended)).tobytes() == Image.open(io.BytesIO(PLAIN)).tobytes()
    assert with_huffman_tables(PLAIN) is PLAIN


@any_frame
@pytest.mark.parametrize(
    "spare", [b"\xff", b"\xff" * 9, b"\x00", b"\xff\x00", b"\xff\x00" * 300, b"text" * 500]
)
def test_spare_bytes_before_markers(frame, spare, cpu_level):
    assert_same(insert(frame, [*restart_offsets(frame), len(frame) - 2], spare), frame)
    segments, rest = split(frame)
    assert_same(join([spare + each for each in segments], rest), frame)


def test_segments_in_any_order_and_an_empty_dht():
    segments, rest = split(RESTARTS)
    assert_same(join([*segments[-2::-1], segment(DHT, b""), segments[-1]], rest), RESTARTS)


def test_padding_bits_that_are_not_ones():
    made = Handmade(80, 48, ((2, 1), (1, 1), (1, 1)))
    assert_same(made.sequential(interval=2, padding="0"), made.sequential())


@any_frame
@pytest.mark.parametrize(
    "ending",
    [
        b"",
        b"\xff",
        EOI * 3,
        EOI + bytes(5000),
        EOI + PLAIN,
        PLAIN,
        b"\r\n--frame\r\n",
        segment(DNL, [0, 9]) + EOI,
    ],
    ids=["no EOI", "half an EOI", "EOIs", "zeros", "a frame", "SOI", "boundary", "DNL"],
)
def test_a_frame_ends_where_its_scan_ends(frame, ending):
    assert_same(frame[:-2] + ending, frame)


@any_frame
@pytest.mark.parametrize("ending", [b"", EOI, PLAIN], ids=["nothing", "EOI", "the next frame"])
def test_a_frame_cut_anywhere_is_damaged(frame, ending, cpu_level):
    scan_start = len(frame) - len(split(frame)[1])
    for size in [*range(scan_start, len(frame) - 40, 13), *range(len(frame) - 40, len(frame) - 2)]:
        assert_damaged(frame[:size] + ending, dctbg.TruncatedJpegError)
    assert_same(frame, PLAIN)


@any_frame
@pytest.mark.parametrize("ending", [b"", EOI])
def test_zeros_do_not_complete_a_cut_frame(frame, ending):
    for size in len(frame) // 2, len(frame) - 200, len(frame) - 30:
        assert_damaged(frame[:size] + bytes(50_000) + ending, dctbg.TruncatedJpegError)
        assert not dctbg.read_dct(frame[:size] + bytes(50_000), partial=True).valid[0].all()
    assert_same(frame[:-2] + bytes(50_000) + ending, frame)


def test_a_flat_picture_may_end_in_zeros():
    flat = photo("flat", mode="L", optimize=True)
    assert bytes(20) in flat[-24:]
    assert_same(flat, photo("flat", mode="L"))


def test_a_frame_cut_in_its_header_is_damaged():
    segments, _ = split(PLAIN)
    for size in range(sum(map(len, segments)) + 2):
        assert_damaged(PLAIN[:size], dctbg.TruncatedJpegError)
    assert_damaged(join(segments[:2], PLAIN), dctbg.TruncatedJpegError)


def test_metadata_stays_bytes_and_a_thumbnail_is_metadata():
    extras = [(APP1, b"Exif\0\0" + photo(width=16, height=16)), (COM, b"\xff\xd9\x00\x80\xff\xd8")]
    data = SOI + b"".join(segment(*extra) for extra in extras) + PLAIN[2:]
    assert_same(data, PLAIN)
    assert list(dctbg.read_dct(data).markers[:2]) == extras


@pytest.mark.parametrize("frame", FRAMES[1:], ids=["many", "few"])
@pytest.mark.parametrize("which", [0, -1])
def test_a_restart_marker_lost_renumbered_or_surplus(frame, which):
    at = restart_offsets(frame)[which]
    assert_damaged(frame[:at] + frame[at + 2 :])
    assert_damaged(frame[: at + 1] + bytes([frame[at + 1] ^ 4]) + frame[at + 2 :], match="restart marker")
    assert_damaged(insert(frame, [at], frame[at : at + 2]))


@any_frame
def test_surplus_restart_markers_after_the_last_interval(frame):
    assert_same(frame[:-2] + b"\xff\xd3\xff\xd0" + EOI, frame)


@pytest.mark.parametrize("frame", FRAMES[1:], ids=["many", "few"])
def test_every_interval_that_is_cut_short_is_noticed(frame, cpu_level):
    for at in restart_offsets(frame):
        assert_damaged(frame[: at - 2] + frame[at:])


def test_spare_bytes_do_not_hide_a_cut_in_a_short_last_interval(cpu_level):
    for seed in range(40):
        frame = photo(seed=seed, subsampling=1, quality=20, restart_marker_blocks=4)
        for spare in 150, 250:
            spaced = insert(frame, restart_offsets(frame), bytes(spare))
            assert_damaged(spaced[:-4] + EOI, dctbg.TruncatedJpegError)


def test_zeros_at_the_end_of_a_scan_header():
    assert_same(edited(PLAIN, SOS, 7, bytes(3)), PLAIN)


def test_tables_and_geometry_come_from_each_frame():
    frames = [photo(quality=30), photo("scene", 982, 737, subsampling=0), photo(mode="L", quality=95), PLAIN]
    for frame in frames * 2:
        assert np.array_equal(DECODER.blocks(frame), Decoder().blocks(frame))


@pytest.mark.parametrize("place", [0, 1, 700, 1022, 1023])
@pytest.mark.parametrize("fault", ["no such DC code", "no such AC code", "a run past the end"])
def test_nonsense_in_any_block_is_noticed(fault, place, cpu_level):
    made = Handmade(256, 256)
    bits = [block_bits(block) for block in made.padded[0].reshape(-1, 64).tolist()]
    bits[place] = {
        "no such DC code": "1" * 16,
        "no such AC code": "00" + "1" * 16,
        "a run past the end": block_bits([1] * 62 + [0, 0, 1], last=64),
    }[fault]
    assert_damaged(join(split(made.sequential())[0], pack("".join(bits)) + EOI), dctbg.CorruptJpegError)


def test_other_data_is_named():
    png = io.BytesIO()
    Image.new("L", (1, 1)).save(png, "PNG")
    assert_damaged(b"", match="empty")
    assert_damaged(png.getvalue(), match="PNG")
    assert_damaged(b"<html>", match="not a JPEG")
