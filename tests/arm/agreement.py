"""ARM gives what x86-64 gave for the same frames. Only `.ci/arm` runs these tests."""

import numpy as np
import pytest
from recorded import from_x86

import dctbg
from dctbg.bench.scene import Scene


@from_x86
def street():
    return [frame.data for frame in Scene(322, 235, arrival=1, fps=10).frames(40)]


def detections(cues):
    detector = dctbg.Detector(cues, fps=10)
    found = [detector.detect(data, mask=True) for data in street()]
    names = ("probability", "blocks", "moving", "mask")
    return {name: np.stack([getattr(each, name) for each in found]) for name in names}


def pixels():
    return dctbg.read_dct(street()[-1]).to_rgb()


def rewritten():
    return dctbg.read_dct(street()[-1]).to_bytes()


def background():
    return dctbg.estimate_background(street()).to_gray()


@pytest.mark.parametrize("cues", ["all", "correlation"])
def test_detections_agree(cues, cpu_level):
    expected, found = from_x86(detections)(cues), detections(cues)
    assert abs(found["probability"] - expected["probability"]).mean() < 0.001
    for name in ("blocks", "moving", "mask"):
        assert np.count_nonzero(found[name] != expected[name]) < 0.01 * np.count_nonzero(expected[name])


def test_pixels_agree(cpu_level):
    assert abs(np.int16(pixels()) - from_x86(pixels)()).max() <= 2


def test_written_files_are_identical(cpu_level):
    assert rewritten() == from_x86(rewritten)()


def test_backgrounds_agree(cpu_level):
    assert abs(np.int16(background()) - from_x86(background)()).mean() < 0.5
