import json
import sys
from pathlib import Path

import pytest

from dctbg.bench.scene import Scene


def test_generated_streams_beside_pillow_alone(dctbg_here, monkeypatch):
    monkeypatch.setattr("dctbg.bench.streams.FRAMES", 3)
    for peer in "cv2", "simplejpeg":
        monkeypatch.setitem(sys.modules, peer, None)
    result = dctbg_here("bench", "--seconds", 0)
    assert result.status == 0
    for text in "kernels", "320x240", "640x480", "dctbg apply", "Pillow decode", "peak memory":
        assert text in result.out
    assert "MOG2" not in result.out


def test_json_on_a_recording_with_a_damaged_frame_and_one_of_another_size(dctbg_here):
    pytest.importorskip("cv2")
    frames = [frame.data for frame in Scene(160, 120).frames(4)]
    Path("a.mjpeg").write_bytes(b"".join([frames[0][:2000], *frames[1:], Scene(80, 60).jpeg(0)]))
    result = dctbg_here("bench", "a.mjpeg", "--json", "--seconds", 0.1)
    assert "left out 1 damaged" in result.err and "1 frames of another size" in result.err
    record = json.loads(result.out)
    assert (record["source"], record["size"]) == ("a.mjpeg", [160, 120])
    assert 10e6 < record["peak_memory_bytes"] < 1e9
    stages = {stage["name"]: stage for stage in record["stages"]}
    ours, theirs = stages["dctbg apply"], stages["decode + MOG2"]
    assert ours["speed_up"] == pytest.approx(
        theirs["microseconds"] / ours["microseconds"], rel=0.02, abs=0.01
    )
    assert ours["cameras"] == pytest.approx(ours["frames_a_second"] / 25, abs=0.1)


def test_a_source_without_a_whole_frame(dctbg_here):
    Path("a.mjpeg").write_bytes(Scene(160, 120).jpeg(0)[:2000])
    result = dctbg_here("bench", "a.mjpeg")
    assert (result.status, result.out) == (1, "")


def test_spare_bytes_and_a_missing_end_stop_no_peer(dctbg_here):
    jpeg = Scene(160, 120).jpeg(0, restart=2)
    Path("a.mjpeg").write_bytes(jpeg.replace(b"\xff\xd1", b"\0\0\0\0\0\0\0\0\0\xff\xd1")[:-2])
    result = dctbg_here("bench", "a.mjpeg", "--seconds", 0)
    assert (result.status, result.err) == (0, "")
