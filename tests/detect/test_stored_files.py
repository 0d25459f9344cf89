"""What any release has stored still opens, whole."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dctbg import Detector
from dctbg.ops import MatchTable, match_probability

VERSIONS = sorted((Path(__file__).parents[2] / "fixtures/stored").glob("version-*"))
every_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@every_version
def test_a_detector_knows_its_scene(folder, cues):
    detector, scene = Detector.load(folder / f"{cues}.npz"), np.array(Image.open(folder / "scene.jpg"))
    assert abs(detector.background().to_rgb() - np.float32(scene)).mean() < 4
    assert detector.detect(folder.joinpath("scene.jpg").read_bytes()).boxes == []
    scene[8:24, 16:32] = np.random.default_rng(0).integers(0, 256, (4, 4, 3)).repeat(4, 0).repeat(4, 1)
    assert detector.detect(scene).blocks[1:3, 2:4].all()


@every_version
def test_a_table_tells_matches_from_mismatches(folder):
    mismatch, match = match_probability([0, 0.99], 100, table=MatchTable.load(folder / "table.npz"))
    assert mismatch < 0.2 < 0.8 < match
