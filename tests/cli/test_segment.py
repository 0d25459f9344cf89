from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from scanning import FPS, LENGTH, record, street

from dctbg.drawing.layers import OUTLINE_COLOUR

CAR_IN_VIEW = 32


def test_masks_are_numbered_by_frame_and_show_the_car(dctbg_here):
    scene, frames = street()
    Path("a.mjpeg").write_bytes(b"".join([*frames[:3], frames[3][:1000], *frames[4:]]))
    assert dctbg_here("segment", "a.mjpeg", "-o", "masks", "--fps", FPS).status == 0
    names = sorted(path.name for path in Path("masks").iterdir())
    assert names == [f"{index:06}.png" for index in range(LENGTH) if index != 3]
    mask, truth = np.asarray(Image.open(f"masks/{CAR_IN_VIEW:06}.png")), scene.mask(CAR_IN_VIEW)
    assert set(np.unique(mask)) == {0, 255}
    assert np.array_equal(Image.open("masks/000005.png"), np.zeros_like(mask))
    assert ((mask > 0) & truth).sum() > 0.5 * ((mask > 0) | truth).sum()


def test_force_replaces_all_old_masks_but_never_the_input(dctbg_here, tmp_path):
    record(tmp_path / "a.mjpeg")
    Path("masks").mkdir()
    for name in ("999999.png", "keep.png"):
        Image.new("L", (16, 16)).save(f"masks/{name}")
    assert "--force" in dctbg_here("segment", "a.mjpeg", "-o", "masks").err
    assert "also an input" in dctbg_here("segment", "masks", "-o", "masks", "--force").err
    assert dctbg_here("segment", "a.mjpeg", "-o", "masks", "--force").status == 0
    assert not Path("masks/999999.png").exists() and Path("masks/keep.png").exists()


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mov", "avi"])
def test_a_video_has_the_outlines_at_the_right_time(dctbg_here, tmp_path, suffix):
    assert (
        dctbg_here("segment", record(tmp_path / "a.mjpeg"), "-o", f"out.{suffix}", "--fps", FPS).status == 0
    )
    with av.open(f"out.{suffix}") as video:
        frames = list(video.decode())
    assert len(frames) == LENGTH
    assert frames[-1].time - frames[0].time == pytest.approx((LENGTH - 1) / FPS)

    def outline_pixels(frame):
        return (np.abs(frame.to_ndarray(format="rgb24") - np.array(OUTLINE_COLOUR)).max(axis=2) < 80).sum()

    assert outline_pixels(frames[CAR_IN_VIEW]) > outline_pixels(frames[5]) + 15


def test_odd_and_changing_sizes_make_one_video(dctbg_here):
    Path("frames").mkdir()
    for index, size in enumerate([(99, 73), (99, 73), (160, 120)]):
        Image.fromarray(street()[0].pixels(index)).resize(size).save(f"frames/{index}.jpg")
    assert dctbg_here("segment", "frames", "-o", "out.mp4").status == 0
    with av.open("out.mp4") as video:
        assert [(frame.width, frame.height) for frame in video.decode()] == [(100, 74)] * 3


def test_a_car_in_the_first_frame_is_found_there(dctbg_here, tmp_path):
    record(tmp_path / "a.mjpeg", repeats=10, arrival=-0.6)
    assert dctbg_here("segment", "a.mjpeg", "-o", "masks", "--fps", FPS).status == 0
    mask, truth = np.asarray(Image.open("masks/000000.png")) > 0, street(arrival=-0.6)[0].mask(0)
    assert mask[truth].mean() > 0.8 and mask[~truth].mean() < 0.05
