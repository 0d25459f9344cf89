import io
import os
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from loopback import part
from PIL import Image
from small_frames import JPEGS, noise_jpeg, pixels_of, with_segment

import dctbg
from dctbg.sources import mjpeg, recordings
from dctbg.sources.source import in_bursts


def data_of(source):
    return [frame.data for frame in dctbg.open(source)]


def write(path, data=b""):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("name", ["a.mjpeg", "no suffix", "stream.jpg", "12:30 [1].avi"])
@pytest.mark.parametrize("wrap", [bytes, part])
def test_raw_streams_and_multipart_dumps_under_any_name(tmp_path, name, wrap):
    source = dctbg.open(write(tmp_path / name, b"".join(map(wrap, JPEGS))), fps=4)
    expected = [dctbg.Frame(jpeg, index, index / 4) for index, jpeg in enumerate(JPEGS)]
    assert source.progress == 0
    assert list(source) == list(source) == expected
    assert source.progress == 1


def test_a_recording_may_begin_in_mid_frame(tmp_path):
    assert data_of(write(tmp_path / "a.mjpg", b"".join(JPEGS)[900:])) == JPEGS[1:]


def test_a_photo_with_a_preview_is_one_frame(tmp_path):
    photo = JPEGS[0] + noise_jpeg(1, (8, 8))
    assert data_of(write(tmp_path / "a.JPG", photo)) == [photo]


def test_file_objects_and_named_pipes(tmp_path):
    assert data_of(io.BytesIO(b"".join(JPEGS))) == JPEGS
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write, args=[tmp_path / "pipe", b"".join(JPEGS)]).start()
    assert data_of(tmp_path / "pipe") == JPEGS


def test_stdin_and_raw_files_need_no_heavy_import(tmp_path):
    code = "import dctbg, sys; print(*(len(list(dctbg.open(name))) for name in sys.argv[1:]), *sys.modules)"
    stream = b"".join(JPEGS)
    command = [sys.executable, "-c", code, "-", write(tmp_path / "a.mjpeg", stream)]
    words = subprocess.run(command, input=stream, capture_output=True, check=True).stdout.decode().split()
    assert words[:2] == ["12", "12"]
    assert not {"av", "PIL", "requests"} & set(words)


def test_memory_does_not_grow_with_length(tmp_path):
    source = dctbg.open(write(tmp_path / "a.mjpeg", b"".join(JPEGS) * 500))
    tracemalloc.start()
    count = sum(1 for _ in source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 6000 and peak < 1 << 20


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    for name, jpeg in zip(["frame1.jpg", "Frame2.JPG", "frame10.jpeg"], JPEGS, strict=False):
        write(tmp_path / name, jpeg)
    for name in ["Thumbs.db", "._frame2.JPG", "mask.png", "more.jpg/frame0.jpg"]:
        write(tmp_path / name, b"clutter")
    assert data_of(tmp_path) == JPEGS[:3]
    assert data_of(f"{tmp_path}/frame1*") == [JPEGS[0], JPEGS[2]]


def test_a_picture_that_vanishes_is_a_damaged_frame(tmp_path):
    paths = [write(tmp_path / f"{index}.jpg", jpeg) for index, jpeg in enumerate(JPEGS[:3])]
    source = dctbg.open(tmp_path)
    paths[1].unlink()
    assert [frame.data for frame in source] == [JPEGS[0], b"", JPEGS[2]]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "I;16"])
def test_pngs_become_jpegs_with_one_notice(tmp_path, caplog, mode):
    ramp = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (16, 1))
    picture = (
        Image.fromarray(ramp.astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(ramp).convert(mode)
    )
    for index in range(2):
        picture.save(tmp_path / f"{index}.png")
    frames = data_of(tmp_path)
    assert len(frames) == 2
    assert np.abs(np.atleast_3d(pixels_of(frames[1])) - ramp[..., None].astype(int)).max() <= 2
    assert len(caplog.messages) == 1 and "PNG is not JPEG" in caplog.text


def test_frames_that_were_read_ahead_come_before_an_error():
    def failing():
        yield from expected
        raise dctbg.SourceError("the disk is gone")

    expected, got = [dctbg.Frame(JPEGS[0], index, 0) for index in range(100)], []
    with pytest.raises(dctbg.SourceError):
        got.extend(in_bursts(failing()))
    assert got == expected


def test_a_short_source_is_sampled_exactly(tmp_path):
    for index, jpeg in enumerate(JPEGS):
        write(tmp_path / f"{index}.jpg", jpeg)
    for name in (tmp_path, write(tmp_path / "a.mjpeg", b"".join(JPEGS))):
        source = dctbg.open(name)
        frames = list(source)
        assert list(source.sample(3)) == [frames[0], frames[5], frames[11]]
        assert list(source.sample(100)) == frames


def test_a_long_file_is_sampled_by_seeking_and_never_gives_a_thumbnail(tmp_path, monkeypatch):
    monkeypatch.setattr(mjpeg, "SHORT_FILE_BYTES", 0)
    jpegs = [with_segment(JPEGS[0], 0xE1, b"%4000d" % index + JPEGS[1]) for index in range(997)]
    sample = list(dctbg.open(write(tmp_path / "a.mjpeg", b"".join(jpegs))).sample(20))
    places = [jpegs.index(frame.data) for frame in sample]
    assert places == pytest.approx(range(0, 1000, 50), abs=4)
    assert [frame.index for frame in sample] == pytest.approx(places, abs=4)


def test_recordings_are_found_at_any_depth(tmp_path):
    names = [str(write(tmp_path / name)) for name in ["cam2/9.avi", "cam2/10.MKV", "cam10/1.mjpeg"]]
    write(tmp_path / "cam2/9.jpg")
    write(tmp_path / "stills/1.jpg")
    assert recordings(str(tmp_path)) == names
    assert recordings(f"{tmp_path}/cam2/*") == names[:2]
    assert recordings(f"{tmp_path}/stills") == [f"{tmp_path}/stills"]


def test_nothing_in_an_archive_is_left_out_in_silence(tmp_path, caplog, monkeypatch):
    for name in ["cam/a.avi", "cam/.trash/b.avi", "locked/c.avi", "stills/1.jpg"]:
        write(tmp_path / name)
    (tmp_path / "cam/gone.avi").symlink_to("nowhere")

    def scandir(path, scandir=os.scandir):  # permissions do not stop root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert recordings(str(tmp_path)) == [f"{tmp_path}/cam/a.avi", f"{tmp_path}/cam/gone.avi"]
    assert "locked: Permission denied" in caplog.text and f"{tmp_path}/stills" in caplog.text


def test_folders_of_frames_are_recordings_where_there_are_no_videos(tmp_path):
    folders = [str(write(tmp_path / name / "1.jpg").parent) for name in ["day2", "day10"]]
    assert recordings(str(tmp_path)) == recordings(f"{tmp_path}/day*") == folders


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("missing.mjpeg", None, "No such file"),
        ("admin@127.0.0.1/video", None, "starts with http://"),
        ("*.jpg", None, "no pictures"),
        ("empty.mjpeg", b"", "empty"),
        ("words.mjpeg", b"words", "no JPEG frames"),
        ("notes.txt", b"words\n" * 999, "no JPEG frames"),
        ("zeros.avi", bytes(9999), "no JPEG frames"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, data, cause):
    if data is not None:
        write(tmp_path / name, data)
    with pytest.raises(dctbg.SourceError, match=cause) as caught:
        dctbg.open(tmp_path / name)
    assert name in str(caught.value)
