import errno
import os
import threading
from dataclasses import replace
from itertools import islice
from queue import Empty
from types import SimpleNamespace

import numpy as np
import pytest
from loopback import MULTIPART, part, serving
from scanning import FPS, LENGTH, record, street, wait_until

from dctbg import Frame
from dctbg.events.settings import Settings
from dctbg.watch import backlog, detached
from dctbg.watch.config import CameraConfig
from dctbg.watch.detached import DetachedFile
from dctbg.watch.watcher import Watcher


def run(camera, **options):
    watcher = Watcher(camera, **options)
    watcher.start()
    watcher.join(60)
    return watcher


def test_when_analysis_lags_capture_goes_on_and_the_oldest_frames_are_dropped_and_counted(caplog):
    def script(visit):
        visit.send(MULTIPART + part(street()[1][0]) * 1000)
        visit.stay_silent()

    with serving(script) as server:
        watcher = Watcher(CameraConfig("porch", f"http://{server.host}/"))
        feed, released = watcher.pipeline.feed, threading.Event()
        watcher.pipeline.feed = lambda frame: released.wait() and feed(frame)
        watcher.start()
        wait_until(lambda: watcher._source and watcher._source._count == 1000)
        released.set()
        wait_until(lambda: watcher.pipeline.frames + watcher.dropped == 1000)
        watcher.stop()
        watcher.join()
    assert watcher.pipeline.frames <= backlog.MOST_FRAMES + 2
    assert caplog.text.count("cannot keep up") == 1


def test_stale_frames_give_way_to_the_newest(monkeypatch):
    monkeypatch.setattr(backlog, "MOST_SECONDS", -1)
    waiting = backlog.Backlog()
    for index in range(5):
        waiting.offer(Frame(b"", index, 0))
    assert waiting.take(0).index == 4
    with pytest.raises(Empty):
        waiting.take(0)


def test_a_recording_loses_no_frame(tmp_path):
    watcher = run(CameraConfig("file", str(record(tmp_path / "a.mjpeg", repeats=5))))
    assert (watcher.pipeline.frames, watcher.dropped, watcher.failed) == (5 * LENGTH, 0, False)


def test_a_stuck_pipe_holds_nothing_up_and_loses_nothing():
    lines = [f"{number}\n" for number in range(30_000)]  # more than a pipe holds
    ends = os.pipe()
    with os.fdopen(ends[0]) as reader, os.fdopen(ends[1], "w") as writer, DetachedFile(writer) as file:
        file.writelines(lines)
        assert list(islice(reader, len(lines))) == lines


def test_lines_that_a_full_disk_refuses_are_written_once_there_is_room(tmp_path, monkeypatch, caplog):
    rooms = iter([2, 0, 0, 100])

    def write(descriptor, data):
        if not (room := next(rooms)):
            raise OSError(errno.ENOSPC, "Disk full")
        return os.write(descriptor, data[:room])

    monkeypatch.setattr(detached, "os", SimpleNamespace(write=write))
    with (tmp_path / "log").open("w") as log, DetachedFile(log) as file:
        file.writelines(["one\n", "two\n", "three\n"])
    assert (tmp_path / "log").read_text() == "one\ntwo\nthree\n"
    assert caplog.text.count("Disk full") == 1


@pytest.fixture
def camera(tmp_path):
    return CameraConfig("../porch", str(record(tmp_path / "a.mjpeg")), Settings(fps=FPS))


def test_the_model_survives_a_restart(tmp_path, camera):
    before = run(camera, state=tmp_path).pipeline.detector
    after = Watcher(camera, state=tmp_path).pipeline.detector
    assert np.array_equal(after.background().Y, before.background().Y)
    assert len(list(tmp_path.glob("porch-*.npz"))) == 1


def test_a_restored_model_obeys_the_new_sensitivity(tmp_path, camera):
    run(camera, state=tmp_path)
    found = []
    for sensitivity in (0, 1):
        changed = replace(camera, settings=Settings(sensitivity=sensitivity))
        detector = Watcher(changed, state=tmp_path).pipeline.detector
        found.append(sum(detector.detect(jpeg).blocks.sum() for jpeg in street()[1]))
    assert found[0] < found[1]


def test_a_broken_state_is_reported_and_replaced(tmp_path, camera, caplog):
    run(camera, state=tmp_path)
    next(tmp_path.glob("*.npz")).write_bytes(b"torn")
    assert not run(camera, state=tmp_path).failed
    Watcher(camera, state=tmp_path)
    assert caplog.text.count("starting afresh") == 1
