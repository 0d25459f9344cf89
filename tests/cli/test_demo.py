import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dctbg.drawing.layers import OUTLINE_COLOUR


@pytest.fixture
def short_film(monkeypatch):
    monkeypatch.setattr("dctbg.cli.demo.ACTS", [(20, {"arrival": 0.2})])


def test_finds_both_acts_and_nothing_in_the_clouds_between(dctbg_here):
    result = dctbg_here("demo", "-o", "found.png", "--recording", "street.mjpeg")
    assert result.status == 0
    starts = [int(line.split()[3].split("-")[0]) for line in result.out.splitlines()[1:]]
    assert starts == pytest.approx([50, 225], abs=5)
    scene = np.asarray(Image.open("found.png"))[:432, :768]
    assert (scene == OUTLINE_COLOUR).all(axis=2).sum() > 2000

    scanned = dctbg_here("scan", "--json", "street.mjpeg").out.splitlines()
    assert [json.loads(line)["start_frame"] for line in scanned] == pytest.approx(starts, abs=2)


def test_a_second_run_takes_a_new_name_unless_forced(dctbg_here, short_film):
    Path("demo.jpg").write_bytes(b"mine")
    assert "Wrote demo-2.jpg" in dctbg_here("demo").err
    assert (Path("demo.jpg").read_bytes(), Image.open("demo-2.jpg").format) == (b"mine", "JPEG")
    assert "Wrote demo.jpg" in dctbg_here("demo", "--force").err
    assert Image.open("demo.jpg").format == "JPEG"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-o", "mine.jpg"], 1, "already exists"),
        (["--recording", "mine.jpg"], 1, "already exists"),
        (["-o", "a.txt"], 2, ".jpg or .png"),
        (["--recording", "demo.jpg"], 2, "the same file"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(dctbg_here, arguments, status, message):
    Path("mine.jpg").write_bytes(b"mine")
    result = dctbg_here("demo", *arguments)
    assert (result.status, result.err.count("\n"), Path("mine.jpg").read_bytes()) == (status, 1, b"mine")
    assert message in result.err
