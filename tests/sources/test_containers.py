import io
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from small_frames import JPEGS, pixels_of, with_segment, write_container, write_greys

import dctbg
from dctbg.sources import container

SOUND = (b"\x80\xff\xd8\xff\xe0\x7f" + b"\x80" * 394) * 2
SUFFIXES = ["avi", "mov", "mkv"]


def data_of(source):
    return [frame.data for frame in dctbg.open(source)]


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)


def movie(jpegs):
    return b"movi" + b"".join(chunk(b"00dc", jpeg) for jpeg in jpegs)


@pytest.fixture
def avi_header(tmp_path):
    """Of an AVI that claims two frames."""
    data = write_container(tmp_path / "model.avi", JPEGS[:2]).read_bytes()
    return data[8 : data.index(b"movi") - 8]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_frames_are_exact_and_times_true_whatever_the_sound_holds(tmp_path, caplog, suffix):
    ticks = [0, 1, 2, 5, 6, 20]  # AVI fills such gaps with empty chunks
    frames = list(dctbg.open(write_container(tmp_path / f"12:30.{suffix}", JPEGS[:6], ticks, SOUND)))
    assert [(frame.index, frame.data) for frame in frames] == list(enumerate(JPEGS[:6]))
    assert [frame.time for frame in frames] == pytest.approx([tick / 10 for tick in ticks])
    assert not caplog.messages


def piped(path):
    return SimpleNamespace(read=io.BytesIO(path.read_bytes()).read)


@pytest.mark.parametrize("suffix", ["avi", "mkv"])
def test_a_container_in_a_pipe(tmp_path, suffix):
    assert data_of(piped(write_container(tmp_path / f"a.{suffix}", JPEGS))) == JPEGS


@pytest.mark.parametrize("kept", [0, 12])
def test_the_sound_of_a_headless_avi_in_a_pipe_is_not_taken_for_frames(tmp_path, caplog, kept):
    path = write_container(tmp_path / "a.avi", JPEGS, sound=SOUND)
    data = path.read_bytes()
    path.write_bytes(data[:kept].ljust(data.index(b"movi"), b"\0") + data[data.index(b"movi") :])
    assert data_of(piped(path)) == JPEGS
    assert "salvaging" in caplog.text


@pytest.mark.parametrize("fourcc", [bytes(4), b"QQQQ", b"DIVX"])
@pytest.mark.parametrize("through", [str, piped])
def test_jpeg_frames_are_known_whatever_codec_the_header_names(tmp_path, fourcc, through):
    path = write_container(tmp_path / "a.avi", JPEGS, sound=SOUND)
    path.write_bytes(path.read_bytes().replace(b"MJPG", fourcc))
    frames = list(dctbg.open(through(path)))
    assert [frame.data for frame in frames] == JPEGS
    assert frames[-1].time == pytest.approx(1.1)


def test_a_redirected_mov_without_its_index_is_salvaged(tmp_path):
    data = write_container(tmp_path / "a.mov", JPEGS, sound=SOUND).read_bytes()
    assert data_of(io.BytesIO(data[: data.rindex(b"moov")])) == JPEGS


@pytest.mark.parametrize(("field", "value"), [(8, 4), (8, 0xFFFFFF00), (12, 500), (12, 0), (12, 0x7FFFFFF)])
@pytest.mark.parametrize("place", [0, 5, 11])
def test_a_wrong_place_or_size_in_an_index_loses_no_frame(tmp_path, field, value, place):
    path = write_container(tmp_path / "a.avi", JPEGS)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"idx1") + 8 + 16 * place + field, value)
    path.write_bytes(data)
    assert data_of(path) == data_of(io.BytesIO(data)) == data_of(piped(path)) == JPEGS


@pytest.mark.parametrize("suffix", ["avi", "mov"])
@pytest.mark.parametrize("torn", [0, 5, 11])
def test_a_torn_frame_keeps_its_place(tmp_path, suffix, torn):
    jpegs = [jpeg[:1000] if index == torn else jpeg for index, jpeg in enumerate(JPEGS)]
    frames = list(dctbg.open(write_container(tmp_path / f"a.{suffix}", jpegs, sound=SOUND)))
    assert frames == [dctbg.Frame(jpeg, index, pytest.approx(index / 10)) for index, jpeg in enumerate(jpegs)]


def test_a_mov_needs_a_file_that_can_seek(tmp_path):
    path = write_container(tmp_path / "a.mov", JPEGS * 200)
    with path.open("rb") as file:
        assert data_of(file) == JPEGS * 200
    with pytest.raises(dctbg.SourceError, match="index at the end"):
        dctbg.open(piped(path))


def test_an_avi_that_goes_on_in_further_riffs_as_past_a_gigabyte(tmp_path, avi_header):
    first = chunk(b"RIFF", avi_header + chunk(b"LIST", movie(JPEGS[:5])))
    (tmp_path / "a.avi").write_bytes(first + chunk(b"RIFF", b"AVIX" + chunk(b"LIST", movie(JPEGS[5:]))))
    assert data_of(tmp_path / "a.avi") == JPEGS


def test_an_avi_whose_sizes_wrapped_as_past_four_gigabytes(tmp_path, avi_header):
    short = len(movie(JPEGS[:3]))
    body = avi_header + chunk(b"LIST", movie(JPEGS), short)
    (tmp_path / "a.avi").write_bytes(chunk(b"RIFF", body, len(avi_header) + 8 + short))
    frames = list(dctbg.open(tmp_path / "a.avi"))
    assert [frame.data for frame in frames] == JPEGS
    assert frames[-1].time == pytest.approx(1.1)


def test_an_avi_with_no_index_and_zero_sizes(tmp_path, caplog, avi_header):
    (tmp_path / "a.avi").write_bytes(chunk(b"RIFF", avi_header + chunk(b"LIST", movie(JPEGS), 0), 0))
    assert data_of(tmp_path / "a.avi") == JPEGS
    assert "salvaging" in caplog.text


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("zeros", [0, 300, 5000])
def test_every_whole_frame_is_salvaged_after_a_power_cut(tmp_path, caplog, suffix, zeros):
    path = write_container(tmp_path / f"a.{suffix}", JPEGS, sound=SOUND)
    data = path.read_bytes()
    zeros = min(zeros, data.index(JPEGS[0]))
    path.write_bytes(bytes(zeros) + data[zeros : data.index(JPEGS[9]) + 1000])
    assert [jpeg for jpeg in data_of(path) if jpeg != JPEGS[9][:1000]] == JPEGS[:9]
    assert "salvaging" in caplog.text


@pytest.mark.parametrize("suffix", ["avi", "mkv"])
def test_frames_after_a_hole_are_read(tmp_path, suffix):
    path = write_container(tmp_path / f"a.{suffix}", JPEGS)
    data = path.read_bytes()
    start, end = data.index(JPEGS[3]) + 1000, data.index(JPEGS[5]) - 1000
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])
    assert [jpeg for jpeg in data_of(path) if jpeg in JPEGS] == JPEGS[:3] + JPEGS[5:]


def test_bytes_before_a_packets_frame_are_passed_over(tmp_path):
    path = write_container(tmp_path / "a.avi", [bytes(range(16)) + jpeg for jpeg in JPEGS * 3])
    assert data_of(path) == JPEGS * 3


@pytest.mark.parametrize("headless", [False, True])
def test_of_two_fields_in_a_packet_the_first_is_taken(tmp_path, headless):
    fields = [with_segment(jpeg, 0xE0, b"AVI1%c\0" % (index % 2 + 1)) for index, jpeg in enumerate(JPEGS)]
    path = write_container(tmp_path / "a.avi", list(map(bytes.__add__, fields[::2], fields[1::2])))
    if headless:
        path.write_bytes(bytes(500) + path.read_bytes()[500:])
    assert data_of(path) == fields[::2]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("short", [0, 1 << 30])
@pytest.mark.parametrize("count", [4, 50, 1000])
def test_a_sample_spans_the_file(tmp_path, monkeypatch, suffix, short, count):
    monkeypatch.setattr(container, "SHORT_FILE_BYTES", short)
    source = dctbg.open(write_container(tmp_path / f"a.{suffix}", JPEGS * 25))
    frames, sample = list(source), list(source.sample(count))
    assert [frame.index for frame in sample] == pytest.approx(np.linspace(0, 299, min(count, 300)), abs=2)
    assert all(frame.data == frames[frame.index].data for frame in sample)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "h264"), ("a.ts", "h264"), ("a.h264", "h264"), ("a.avi", "mpeg4")]
)
@pytest.mark.parametrize("short", [0, 1 << 30])
def test_other_codecs_become_jpegs_with_one_notice(tmp_path, monkeypatch, caplog, name, codec, short):
    monkeypatch.setattr(container, "SHORT_FILE_BYTES", short)
    source = dctbg.open(write_greys(tmp_path / name, codec, 128), fps=10)
    frames, sample = list(source), list(source.sample(3))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(128) / 10)
    assert [frame.index for frame in sample[:2]] == pytest.approx([0, 64], abs=12)
    for frame in frames + sample:
        assert pixels_of(frame.data).mean() == pytest.approx(2 * frame.index, abs=4)
    assert len(caplog.messages) == 1 and f"{codec} is not JPEG" in caplog.text
