import random

import pytest
from small_frames import JPEGS, noise_jpeg, with_segment

from dctbg.sources._splitter import Splitter

A, B, C = JPEGS[:3]
THUMBNAIL = noise_jpeg(99, (8, 8))
WITH_THUMBNAIL = with_segment(A, 0xE1, b"Exif\0\0" + THUMBNAIL)
RESTARTS = noise_jpeg(0, restart_marker_blocks=2)
PART = b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n"


def split(stream, piece=None, max_bytes=1 << 27):
    splitter, piece = Splitter(max_bytes), piece or len(stream) or 1
    pieces = (stream[start : start + piece] for start in range(0, len(stream), piece))
    return [frame for each in pieces for frame in splitter.feed(each)] + splitter.finish()


def before(marker, extra, jpeg=A):
    return jpeg.replace(marker, extra + marker, 1)


WHOLE = {
    "plain": A,
    "progressive": noise_jpeg(0, progressive=True),
    "restart markers": RESTARTS,
    "no Huffman tables": A[: A.index(b"\xff\xc4")] + A[A.index(b"\xff\xda") :],
    "spare bytes after SOI": before(b"\xff\xe0", b"\0\0\0"),
    "spare bytes before a segment": before(b"\xff\xc0", b"\0\1\2"),
    "spare bytes before a restart marker": before(b"\xff\xd1", b"\xff\0", RESTARTS),
    "fill": before(b"\xff\xd9", b"\xff" * 300, before(b"\xff\xe0", b"\xff" * 30)),
    "empty DHT": with_segment(A, 0xC4, b""),
    "surplus restart marker": before(b"\xff\xd9", b"\xff\xd6", RESTARTS),
    "DNL": before(b"\xff\xd9", b"\xff\xdc\0\4\0\x30"),
    "thumbnail": WITH_THUMBNAIL,
    "thumbnail, then spare bytes": WITH_THUMBNAIL.replace(THUMBNAIL + b"\xff", THUMBNAIL + b"\0\0\xff"),
    "thumbnail over two segments": with_segment(with_segment(A, 0xE2, B[2000:]), 0xE2, B[:2000]),
    "markers in a comment": with_segment(A, 0xFE, b"\xff\xd9\xff\xda\xff\xd8\0"),
    "a comment that ends like an SOI": with_segment(A, 0xFE, b"\1\2\xff\xd8"),
    "SOI in a quantisation table": with_segment(A, 0xDB, b"\3" + b"\xff\xd8\xff\xe0" * 16),
    "cut short, with an EOI": A[:1000] + b"\xff\xd9",
    "cut short": A[:1000],
    "no EOI": A[:-2],
}


@pytest.mark.parametrize("piece", [None, 1, 7, 1000])
@pytest.mark.parametrize("kind", WHOLE)
def test_a_frame_comes_out_as_it_went_in(kind, piece, cpu_level):
    frames = [WHOLE[kind], B, WHOLE[kind], WHOLE[kind]]
    assert split(b"".join(frames), piece) == frames


@pytest.mark.parametrize("between", [b"\0" * 999, b"\xff\xd9" * 5, b"\xff" * 999, B[700:], b"\xff\xd8", PART])
def test_what_lies_between_frames_is_passed_over(between):
    assert split(between + A + between + C + between) == [A, C]


@pytest.mark.parametrize("boundary", [PART, PART.replace(b"\r", b""), b"\r\nContent-Length: 9\r\n\r\n"])
def test_a_boundary_ends_a_frame_with_no_eoi(boundary):
    assert split(A[:-2] + boundary + B[:-9] + boundary) == [A[:-2], B[:-9]]


@pytest.mark.parametrize("between", [b"", PART])
@pytest.mark.parametrize("broken", [A, with_segment(A, 0xFE, b"comment " * 40)])
def test_a_frame_that_breaks_off_anywhere_does_not_take_the_next_with_it(broken, between):
    like_a_whole_comment = broken.find(b"t \xff\xe0")  # with the next SOI as its last two bytes
    for cut in set(range(4, 1100)) - {like_a_whole_comment - len(between)}:
        for piece in (None, 13):
            first, *rest = split(broken[:cut] + between + B + C, piece)
            assert first.startswith(broken[:cut]) and rest == [B, C], cut


def test_a_frame_that_breaks_off_in_its_thumbnail_does_not_take_the_next_with_it():
    for cut in range(4, len(THUMBNAIL)):
        assert split(WITH_THUMBNAIL[:cut] + WITH_THUMBNAIL + B)[-2:] == [WITH_THUMBNAIL, B], cut


def test_a_frame_is_delivered_with_its_last_byte():
    splitter = Splitter(1 << 20)
    for frame in (A, WITH_THUMBNAIL, WHOLE["DNL"]):
        assert splitter.feed(frame[:-1]) == []
        assert splitter.feed(frame[-1:]) == [frame]


@pytest.mark.parametrize("piece", [None, 1, 4096])
def test_a_frame_past_the_limit_is_cut_one_byte_over_it(piece):
    endless = A[:-2] + bytes(50_000)
    assert split(endless + A, piece, max_bytes=len(A)) == [endless[: len(A) + 1], A]


@pytest.mark.parametrize(
    "unit", [b"\xff", b"\xff\xd8", b"\xff\xd8\xff", b"\xff\xd8\xff\xe1\xff\xff", b"\xff\xe1\0\2", b"\r\n--"]
)
def test_megabytes_of_markers_are_got_through(unit):
    """Quadratic work on these would take hours."""
    stream = A[:-2] + unit * (2_000_000 // len(unit)) + bytes(70_000) + B
    assert split(stream)[-1] == split(stream, 3)[-1] == B


def test_the_pieces_do_not_matter(cpu_level):
    rng = random.Random(0)
    words = [
        b"\xff",
        b"\xff\xd8",
        b"\xff\xd8\xff\xe1",
        b"\xff\xd9",
        b"\xff\xdb\0",
        b"\0",
        b"\4",
        b"\x10",
        bytes(40),
    ]
    for _ in range(2000):
        stream = b"".join(rng.choices(words, k=60))
        limit = rng.choice([30, 1000])
        assert split(stream, rng.randint(1, 9), limit) == split(stream, None, limit)
