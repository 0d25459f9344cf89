import numpy as np
import pytest

from dctbg import Detector
from dctbg.bench.scene import Scene
from dctbg.ops import MatchTable


def test_learns_a_table_that_detects(dctbg_here, tmp_path):
    jpegs = [frame.data for frame in Scene(322, 235, vehicles=0, walkers=0).frames(40)]
    jpegs[20] = jpegs[20][:3000]
    (tmp_path / "empty.mjpeg").write_bytes(b"".join(jpegs))
    done = dctbg_here("calibrate", "empty.mjpeg", "-o", "street.table")
    assert not done.status
    assert "31 frames counted, 1 damaged" in done.err
    assert np.abs(MatchTable.load("street.table").log_odds - MatchTable.default().log_odds).max() > 1

    street = Scene(322, 235, arrival=2, clouds=0, fps=10)
    detector = Detector("correlation", table="street.table", fps=10)
    masks = [detector.apply(frame) for frame in street.frames(35)]
    assert not np.any(masks[:20])
    assert np.mean(masks[34][street.mask(34)] > 0) > 0.6

    detector.save("model")  # with its table
    found = [one.detect(street.jpeg(35)).probability for one in (detector, Detector.load("model"))]
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize(("output", "cause"), [("table", "needs more than"), ("short.mjpeg", "an input")])
def test_names_mistakes(dctbg_here, tmp_path, output, cause):
    (tmp_path / "short.mjpeg").write_bytes(Scene(64, 48).jpeg(0) * 3)
    done = dctbg_here("calibrate", "short.mjpeg", "-o", output)
    assert done.status == 1
    assert cause in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["short.mjpeg"]
