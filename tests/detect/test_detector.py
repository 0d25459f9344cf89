"""What holds for a Detector whatever its model."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import dctbg
from dctbg import Detector, Frame, _cpu
from dctbg.bench.scene import Scene
from dctbg.jpeg.transform import tile


def outcomes(detector, frames):
    """Everything that a detector says about the frames, in a form that compares with ==."""
    detections = [detector.detect(frame, mask=True) for frame in frames]
    return [(d.probability.tobytes(), d.boxes, d.moving_boxes, d.mask.tobytes()) for d in detections]


def after(frames, *arguments, **options):
    detector = Detector(*arguments, **options)
    for frame in frames:
        detector.detect(frame)
    return detector


def overlap(found, truth):
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2", "4:4:4", "gray"])
def test_finds_traffic_and_nothing_before_it(cues, street, sampling):
    detector = Detector(cues)
    masks = [detector.apply(frame) for frame in street.frames(40, sampling=sampling)]
    assert masks[0].shape == (235, 322)
    assert masks[0].dtype == np.uint8
    assert not np.any(masks[:20])
    assert set(np.unique(masks)) == {0, 255}
    assert overlap(np.array(masks[30:]) > 0, np.array([street.mask(i) for i in range(30, 40)])) > 0.6


def test_the_parts_of_a_detection_agree(cues, frames):
    found = after(frames[:-1], cues).detect(frames[-1])
    assert found.size == (322, 235)
    assert found.probability.shape == found.blocks.shape == found.moving.shape == (30, 41)
    assert found.probability[found.blocks].mean() > 0.7 > 0.4 > found.probability[~found.blocks].mean()
    regions = ndimage.find_objects(ndimage.label(found.blocks, np.ones((3, 3)))[0])
    corners = [(8 * x.start, 8 * y.start, min(8 * x.stop, 322), min(8 * y.stop, 235)) for y, x in regions]
    assert [(b.x, b.y, b.x + b.width, b.y + b.height) for b in found.boxes] == corners
    assert set() < set(found.moving_boxes) <= set(found.boxes)
    assert found.moving.any()
    assert not np.any(found.moving & ~found.blocks)
    assert pickle.loads(pickle.dumps(found)).boxes == found.boxes
    with pytest.raises(AttributeError, match="mask=True"):
        _ = found.mask


def test_a_detection_outlives_later_frames(cues, frames):
    detector = after(frames[:30], cues)
    early = detector.detect(frames[30])
    outcomes(detector, frames[31:])
    again = after(frames[:30], cues).detect(frames[30])
    assert (early.boxes, early.probability.tolist()) == (again.boxes, again.probability.tolist())


def test_every_cpu_level_gives_the_same(cues, frames, cpu_level):
    if cpu_level == "neon":
        pytest.skip("32-bit NEON divides by estimate; tests/arm/agreement.py bounds the difference")
    here = outcomes(Detector(cues), frames)
    _cpu.set_level("baseline")
    assert outcomes(Detector(cues), frames) == here


def test_takes_bytes_buffers_and_images(cues, frames):
    expected = outcomes(Detector(cues, fps=10), [frame.data for frame in frames])
    for convert in bytearray, memoryview, dctbg.read_dct, lambda data: np.frombuffer(data, np.uint8):
        assert outcomes(Detector(cues, fps=10), [convert(frame.data) for frame in frames]) == expected


def test_takes_pixels(cues, street):
    detector = after(map(street.pixels, range(35)), cues, fps=10)
    assert overlap(detector.apply(street.pixels(35)) > 0, street.mask(35)) > 0.6


def test_motion_in_the_first_second_is_found(cues):
    detector = Detector(cues)
    moving = [bool(detector.detect(frame).moving_boxes) for frame in Scene(320, 240).frames(25)]
    assert not moving[0]
    assert all(moving[3:])


def test_a_stopped_car_stays_foreground_but_does_not_move(cues, frames):
    detector = after((Frame(frames[i % 20].data, i, i / 10) for i in range(200)), cues)
    found = [detector.detect(Frame(frames[-1].data, i, i / 10)) for i in range(200, 250)]
    assert found[0].moving_boxes
    assert all(detection.boxes and not detection.moving_boxes for detection in found[20:])


def test_changing_quality_is_not_motion(cues):
    empty, detector = Scene(320, 240, vehicles=0, walkers=0), Detector(cues)
    jpegs = [empty.jpeg(i, quality=(85, 30, 95, 15, 55)[i // 9 % 5]) for i in range(70)]
    assert not any(detector.detect(jpeg).moving_boxes for jpeg in jpegs)


def test_passing_clouds_are_not_motion(cues):
    detector = Detector(cues)
    cloudy = Scene(480, 360, vehicles=0, walkers=0, clouds=0.3, fps=10)
    assert not any(detector.detect(frame).moving_boxes for frame in cloudy.frames(50))


def test_damaged_frames_change_nothing(cues, frames):
    other_size = Scene(160, 120).jpeg(0)
    detector, seen = Detector(cues), []
    for frame in frames:
        for damaged in frame.data[: len(frame.data) * 9 // 10], other_size[:-500], frame.data[:100], b"":
            with pytest.raises(dctbg.JpegError):
                detector.detect(replace(frame, data=damaged))
        seen += outcomes(detector, [frame])
    assert seen == outcomes(Detector(cues), frames)


@pytest.mark.parametrize(("size", "sampling"), [((200, 150), "4:2:0"), ((322, 235), "4:2:2")])
def test_a_new_size_or_sampling_restarts_without_motion(cues, frames, size, sampling):
    others = list(Scene(*size, seed=1, vehicles=0, walkers=0).frames(10, sampling=sampling))
    seen = outcomes(after(frames, cues), others)
    assert seen == outcomes(Detector(cues), others)
    assert not any(moving for _, _, moving, _ in seen)


@pytest.mark.parametrize("size", [(1, 1), (8, 8), (9, 200), (200, 1)])
def test_tiny_pictures_of_noise_and_of_nothing(cues, size):
    rng, detector = np.random.default_rng(0), Detector(cues)
    for level in [0] * 3 + [255] * 12 + [0] * 3:
        found = detector.detect(rng.integers(0, level + 1, (*size, 3), np.uint8), mask=True)
        assert found.mask.shape == size
        assert np.isfinite(found.probability).all()
    assert detector.background().to_rgb().shape == (*size, 3)


@pytest.mark.parametrize("times", [[0], [5, 4, 3], [0, 1e9], [np.nan, np.inf, -np.inf], [0, 1e-12]])
def test_odd_times_are_harmless(cues, street, frames, times):
    odd = [replace(frame, time=times[i % len(times)]) for i, frame in enumerate(frames[:20])]
    detector = Detector(cues)
    assert not any(detector.detect(frame).moving_boxes for frame in odd)
    assert overlap(detector.apply(frames[35]) > 0, street.mask(35)) > 0.6


def test_threads_that_share_a_detector_take_turns(cues, frames):
    small, detector = Scene(64, 48).jpeg(0), Detector(cues)
    with ThreadPoolExecutor(4) as pool:
        masks = list(pool.map(detector.apply, [frames[0], frames[0], small] * 60))
    assert [mask.shape for mask in masks] == [(235, 322), (235, 322), (48, 64)] * 60
    assert not any(mask.any() for mask in masks)


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2", "gray"])
def test_the_background_leaves_the_traffic_out(cues, sampling):
    scene = Scene(322, 235, clouds=0, fps=5)
    background = after(scene.frames(100, sampling=sampling), cues).background()
    mode = "L" if sampling == "gray" else "RGB"
    ours = np.float64(Image.open(io.BytesIO(background.to_bytes())).convert(mode))
    error = np.abs(ours - Image.fromarray(scene.background).convert(mode))
    assert error.mean() < 5
    assert error[scene.mask(99)].mean() < 10


@pytest.mark.parametrize("frame_sampling", ["4:2:0", "4:2:2", "gray"])
@pytest.mark.parametrize("sampling", ["4:2:0", "4:4:4"])
def test_a_given_background_works_from_the_first_frame(cues, tmp_path, sampling, frame_sampling):
    scene = Scene(322, 235, clouds=0)
    Image.fromarray(scene.background).save(tmp_path / "empty.jpg", quality=90, subsampling=sampling)
    detector = Detector(cues, background=tmp_path / "empty.jpg")
    found = detector.detect(scene.jpeg(0, sampling=frame_sampling))
    assert overlap(found.blocks, tile(scene.mask(0)).mean((2, 3)) > 0.25) > 0.6
    if frame_sampling != "gray":
        assert np.abs(detector.background().to_rgb() - np.float64(scene.background)).mean() < 5


def test_a_background_of_another_size_is_refused(cues, frames):
    detector = Detector(cues, background=Scene(160, 120).jpeg(0))
    with pytest.raises(ValueError, match="background is 160x120, but the frames are 322x235") as raised:
        detector.detect(frames[0])
    assert not isinstance(raised.value, dctbg.JpegError)  # callers count those as damage and go on


@pytest.mark.parametrize("count", [0, 1, 33])
@pytest.mark.parametrize("seeded", [False, True])
def test_a_loaded_detector_continues_exactly(cues, street, frames, tmp_path, count, seeded):
    background = street.jpeg(0, sampling="4:4:4") if seeded else None
    detector = after(frames[:count], cues, sensitivity=0.6, fps=7, background=background)
    detector.save(tmp_path / "model")
    rest = frames[count:] + [frame.data for frame in frames[-5:]]
    assert outcomes(Detector.load(tmp_path / "model"), rest) == outcomes(detector, rest)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_restore_takes_the_model_and_keeps_the_settings(cues, frames, tmp_path):
    after(frames[:1], cues, sensitivity=0.1).save(tmp_path / "model")
    detector = Detector(cues, sensitivity=0.9)
    detector.restore(tmp_path / "model")
    assert outcomes(detector, frames[1:]) == outcomes(Detector(cues, sensitivity=0.9), frames)[1:]


@pytest.fixture
def saved(cues, frames, tmp_path):
    after(frames[:3], cues).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | change(arrays))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "version 99"),
        ({"format": "holiday"}, "something else"),
        ({"size": [640, 480]}, "shape"),
        ({"size": [60_000, 60_000]}, "out of range"),
        ({"size": [-1, 5]}, "out of range"),
        ({"sampling": [[0, 1]]}, "impossible"),
        ({"sampling": [[1, 1], [2, 2], [2, 2]]}, "impossible"),
        ({"clock": [1, np.nan, 0, 0]}, "clock"),
        ({"clock": [1, 1e300, 0, 0]}, "clock"),
        ({"clock": [1e30, 1, 0, 0]}, "clock"),
        ({"fps": np.array(print, object)}, "pickle"),
    ],
)
def test_a_wrong_file_is_refused(saved, change, cause):
    rewrite(saved, lambda _: change)
    with pytest.raises(ValueError, match=rf"model\.npz.*{cause}"):
        Detector.load(saved)


def test_a_damaged_file_is_refused(saved):
    whole = saved.read_bytes()
    middle = len(whole) // 2
    for data in b"", b"text", whole[:middle], whole[:middle] + b"damage" + whole[middle + 6 :]:
        saved.write_bytes(data)
        with pytest.raises(ValueError, match=r"model\.npz"):
            Detector.load(saved)


def test_any_values_in_a_model_are_safe(saved, frames, cpu_level):
    rng = np.random.default_rng(0)

    def scramble(arrays):
        model = {name: array for name, array in arrays.items() if name.startswith("model_")}
        return {
            name: np.frombuffer(rng.bytes(a.nbytes), a.dtype).reshape(a.shape) for name, a in model.items()
        }

    rewrite(saved, scramble)
    detector = Detector.load(saved)
    assert all(np.isfinite(detector.detect(frame, mask=True).probability).all() for frame in frames)


@pytest.mark.parametrize(
    "options", [{"cues": "colour"}, {"fps": 0}, {"fps": np.nan}, {"sensitivity": 50}, {"sensitivity": np.nan}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Detector(**options)


def test_limits_apply(cues, frames):
    for limit in "max_pixels", "max_bytes":
        with pytest.raises(dctbg.JpegTooLargeError):
            Detector(cues, **{limit: 1000}).detect(frames[0])
