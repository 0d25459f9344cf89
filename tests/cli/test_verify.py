from pathlib import Path

import numpy as np
import pytest
from small_frames import noise_jpeg

from dctbg.bench.scene import Scene
from dctbg.ops import equivalence

FRAMES = [frame.data for frame in Scene(100, 75).frames(3)]


def verdicts(out):
    return {line.split()[0]: line.split()[-1] for line in out.splitlines()[1:]}


def test_a_recording_passes_and_its_damage_is_reported(dctbg_here):
    Path("a.mjpeg").write_bytes(FRAMES[0] + FRAMES[1][:900] + FRAMES[2][:-2])
    result = dctbg_here("verify", "a.mjpeg")
    assert (result.status, list(verdicts(result.out).values())) == (0, ["ok"] * 5)
    assert result.out.splitlines()[1].split()[-4] == str(2 * 13 * 10)
    assert "left out 1 of 3 frames" in result.err


def test_one_wrong_coefficient_fails(dctbg_here, monkeypatch):
    def misread(jpeg, read=equivalence.read_dct):
        image = read(jpeg)
        image.Y[5, 5, 4, 4] += 1
        return image

    monkeypatch.setattr(equivalence, "read_dct", misread)
    Path("a.jpg").write_bytes(FRAMES[0])
    result = dctbg_here("verify", "a.jpg")
    assert (result.status, verdicts(result.out)["pixels"]) == (1, "EXCEEDED")


@pytest.mark.parametrize(
    ("operator", "row", "factor"),
    [
        ("remove_mean", "mean", 1.1),
        ("energy", "energy", 1.1),
        ("ssd", "SSD", 1.1),
        ("correlate", "correlation", 0.7),
        ("correlate", "correlation", np.nan),
    ],
)
def test_a_wrong_operator_fails_in_its_own_row(dctbg_here, monkeypatch, operator, row, factor):
    right = getattr(equivalence, operator)
    monkeypatch.setattr(equivalence, operator, lambda *blocks: factor * right(*blocks))
    Path("a.jpg").write_bytes(FRAMES[0])
    result = dctbg_here("verify", "a.jpg")
    assert result.status == 1
    assert [name for name, verdict in verdicts(result.out).items() if verdict != "ok"] == [row]


def test_an_unfinished_progressive_picture_is_left_out(dctbg_here):
    whole = noise_jpeg(0, progressive=True)
    Path("a.mjpeg").write_bytes(whole + whole[: whole.rindex(b"\xff\xda")] + b"\xff\xd9")
    result = dctbg_here("verify", "a.mjpeg")
    assert result.status == 0 and "left out 1 of 2 frames" in result.err


def test_nothing_to_compare_is_not_a_pass(dctbg_here):
    Path("a.jpg").write_bytes(FRAMES[0][:900])
    result = dctbg_here("verify", "a.jpg")
    assert (result.status, result.out) == (1, "")
    assert "no frame could be compared" in result.err
