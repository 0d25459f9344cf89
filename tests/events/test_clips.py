import errno
import functools
import io
import os
import shutil
import threading
from types import SimpleNamespace

import av
import pytest
from PIL import Image
from scripted import DAMAGED, SIZE, during, pipeline_for, play, timed_frames

from dctbg import Frame
from dctbg.events import clip_file, clips
from dctbg.events.clip_file import ClipFile


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(clips, "_HANDOVER_PATIENCE", 60)
    monkeypatch.setattr(clips, "_DISK_PATIENCE", 60)


@functools.cache
def jpeg(index):
    file = io.BytesIO()
    Image.new("RGB", SIZE, "teal").save(file, "JPEG", comment=str(index))
    return file.getvalue()


def footage(seconds):
    return timed_frames(seconds, data=jpeg)


def packets(path):
    with av.open(path) as clip:
        return [(bytes(each), float(each.pts * each.time_base)) for each in clip.demux() if each.size]


def indices(path):
    return [int(Image.open(io.BytesIO(data)).info["comment"]) for data, _ in packets(path)]


@pytest.mark.parametrize("live", [False, True])
def test_a_clip_holds_the_camera_s_bytes_at_their_true_times(tmp_path, live):
    frames = [Frame(jpeg(index), index, index / 10 + index % 3 * 0.02) for index in range(100)]
    options = {"clips": tmp_path, "pre_roll": "1.05s", "post_roll": "0.55s", "live": live}
    (event,) = play(during((3, 5)), frames, **options).events
    wanted = [frame for frame in frames if event.start - 1.05 <= frame.time <= event.end + 0.55]
    data, times = zip(*packets(event.clip), strict=True)
    assert list(data) == [frame.data for frame in wanted]
    assert times == pytest.approx([frame.time - wanted[0].time for frame in wanted], abs=1e-3)
    with av.open(event.clip) as clip:
        assert [(each.width, each.height) for each in clip.decode()] == [SIZE] * len(wanted)


def test_pauses_inside_an_event_are_kept_and_post_roll_may_outlast_the_gap(tmp_path):
    script = during((1, 2), (3.5, 4))
    (event,) = play(script, footage(12), clips=tmp_path, pre_roll=0, post_roll=0).events
    assert indices(event.clip) == list(range(10, 40))
    (event,) = play(script, footage(12), clips=tmp_path, pre_roll=5, post_roll=5.05).events
    assert indices(event.clip) == list(range(90))


def test_an_event_ends_before_the_next_starts_whatever_the_post_roll(tmp_path):
    heard = play(during((1, 2), (6, 7)), footage(9), clips=tmp_path, post_roll="1m")
    assert heard.order == ["start", "end", "start", "end"]


@pytest.mark.parametrize("live", [False, True])
def test_the_clips_of_a_split_event_join_up(tmp_path, live):
    script = during((0, 1.5), (2.5, 5))
    heard = play(script, footage(5), clips=tmp_path, max_duration=2, post_roll=0, live=live)
    assert [event.snapshot.exists() for event in heard.events] == [True] * 3
    assert [index for event in heard.events for index in indices(event.clip)] == list(range(50))


def test_a_pause_too_long_to_hold_in_memory_goes_into_the_clip(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "_MAX_BYTES", 20 * len(jpeg(10)))
    (event,) = play(during((0, 1)), footage(9), clips=tmp_path, gap="1m", post_roll=0).events
    assert indices(event.clip) == list(range(80))


def test_damaged_frames_are_left_out(tmp_path):
    heard = play(
        lambda frame: DAMAGED if frame.index == 5 else during((0, 1))(frame), footage(1), clips=tmp_path
    )
    assert indices(heard.events[0].clip) == [0, 1, 2, 3, 4, 6, 7, 8, 9]


def test_the_snapshot_gets_the_huffman_tables_that_the_camera_left_out(tmp_path):
    whole = jpeg(0)
    bare = whole[: whole.index(b"\xff\xc4")] + whole[whole.index(b"\xff\xda") :]
    (event,) = play(during((0, 1)), timed_frames(1, data=lambda index: bare), clips=tmp_path).events
    assert b"\xff\xc4" in event.snapshot.read_bytes()
    assert Image.open(event.snapshot).tobytes() == Image.open(io.BytesIO(whole)).tobytes()
    assert packets(event.clip)[0][0] == bare


@pytest.mark.parametrize("name", ["../../up.avi", "/", "é" * 300, "a:b*?\n\udcff", "-rf", "."])
def test_names_stay_in_the_folder_and_never_collide(tmp_path, name):
    for _ in range(3):
        play(during((0, 1)), footage(1), clips=tmp_path / "clips", name=name)
    assert [path.name for path in tmp_path.iterdir()] == ["clips"]
    files = sorted((tmp_path / "clips").iterdir())
    assert [path.suffix for path in files] == [".jpg", ".mkv"] * 3
    assert not any(path.name.startswith(("-", ".")) for path in files)


def test_a_clip_plays_before_it_is_closed(tmp_path):
    pipeline, _ = pipeline_for(during((0, 9)), clips=tmp_path / "clips")
    with pipeline:
        for frame in footage(2):
            pipeline.feed(frame)
        shutil.copy(*(tmp_path / "clips").iterdir(), tmp_path / "so_far.mkv")
    assert indices(tmp_path / "so_far.mkv") == list(range(19))


def test_a_stalled_disk_costs_frames_of_the_clip_and_nothing_else(tmp_path, monkeypatch, caplog):
    disk, write = threading.Event(), ClipFile.write
    monkeypatch.setattr(ClipFile, "write", lambda *arguments: disk.wait() and write(*arguments))
    monkeypatch.setattr(clips, "_MAX_BYTES", 30 * len(jpeg(0)))
    monkeypatch.setattr(clips, "_HANDOVER_PATIENCE", 0)
    monkeypatch.setattr(clips, "_DISK_PATIENCE", 0)
    pipeline, heard = pipeline_for(during((0, 5), (12, 13)), clips=tmp_path, live=True)
    with pipeline:
        for frame in footage(20):
            pipeline.feed(frame)
        assert heard.spans == [(0, 49), (120, 129)]
        disk.set()
    assert "the disk is too slow" in caplog.text
    assert indices(*tmp_path.glob("*.mkv")) == list(range(30))


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_disk_is_reported_and_detection_goes_on(tmp_path, caplog, capsys, monkeypatch, room, live):
    def write(descriptor, data):
        if not (left := room - os.lseek(descriptor, 0, os.SEEK_CUR)):
            raise OSError(errno.ENOSPC, "Disk full")
        return os.write(descriptor, data[:left])

    monkeypatch.setattr(clip_file, "os", SimpleNamespace(write=write))
    heard = play(during((0, 3), (8, 11)), footage(12), clips=tmp_path, live=live)
    assert "Traceback" not in capsys.readouterr().err
    assert heard.spans == [(0, 29), (80, 109)]
    assert caplog.text.count("cannot write the clip: Disk full") == 2
    if room:
        assert all(len(packets(clip)) > 5 for clip in tmp_path.glob("*.mkv"))
        assert len(list(tmp_path.glob("*.mkv"))) == 2
    else:
        assert not list(tmp_path.iterdir())
        assert [(event.clip, event.snapshot) for event in heard.events] == [(None, None)] * 2
