import json

import pytest
from loopback import serving, streaming
from small_frames import JPEGS, noise_jpeg, write_container

from dctbg.cli import info


def test_a_container_is_described(dctbg_here, tmp_path):
    jpegs = [noise_jpeg(seed, quality=60 + seed, subsampling="4:2:2") for seed in range(5)]
    write_container(tmp_path / "a.avi", [*jpegs, jpegs[0][:900]])
    done = dctbg_here("info", "a.avi")
    rows = dict(line.split(maxsplit=1) for line in done.out.splitlines())
    assert done.status == 0
    assert (rows["size"], rows["sampling"], rows["quality"]) == ("64x48", "4:2:2", "60 to 64")
    assert (rows["rate"], rows["frames"]) == ("10 frames a second", "5 clean, 1 damaged")
    assert rows["damage"].startswith("first in frame 5")


def test_changes_are_counted_and_an_assumed_rate_is_called_so(dctbg_here, tmp_path):
    (tmp_path / "a.mjpeg").write_bytes(b"".join([*JPEGS[:3], noise_jpeg(0, (16, 8), subsampling="4:4:4")]))
    facts = json.loads(dctbg_here("info", "a.mjpeg", "--json", "--fps", "2").out)
    assert (facts["sizes"], facts["samplings"]) == ({"64x48": 3, "16x8": 1}, {"4:2:0": 3, "4:4:4": 1})
    assert (facts["fps"], facts["duration"]) == (2, 2)
    assert "assumed" in dctbg_here("info", "a.mjpeg").out


def test_a_camera_is_read_for_a_while(dctbg_here, monkeypatch):
    monkeypatch.setattr(info, "CAMERA_SECONDS", 0.2)
    with serving(streaming(JPEGS * 99, period=0.02)) as server:
        done = dctbg_here("info", f"http://admin:hunter2@{server.host}/")
    assert done.status == 0 and "64x48" in done.out and "hunter2" not in done.out


@pytest.mark.parametrize("data", [b"", JPEGS[0][:900]])
def test_nothing_readable_is_a_failure(dctbg_here, tmp_path, data):
    (tmp_path / "a.mjpeg").write_bytes(data)
    done = dctbg_here("info", "a.mjpeg")
    assert done.status == 1 and done.err.count("\n") == 1
