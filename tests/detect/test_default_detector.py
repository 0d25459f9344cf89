"""What the default detector sees through, keeps and lets go. None of these scenes is in its fit."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from dctbg import Detector, Frame, read_dct
from dctbg.bench.scene import Scene

WIDTH, HEIGHT = 320, 240
EMPTY = Scene(WIDTH, HEIGHT, vehicles=0, walkers=0, clouds=0).background
CRATE = np.random.default_rng(0).integers(20, 220, (4, 5, 3), np.uint8).repeat(10, 0).repeat(10, 1)
GRAIN = np.random.default_rng(1).normal(0, 2, (HEIGHT + 64, WIDTH, 1)).astype(np.float32)
ROWS, COLS = np.mgrid[0 : 1 : HEIGHT * 1j, 0 : 1 : WIDTH * 1j][..., None].astype(np.float32)


def with_crate(left, top=150, scene=EMPTY):
    picture = Image.fromarray(scene)
    picture.paste(Image.fromarray(CRATE), (round(left), top))
    return np.asarray(picture)


def film(pixels_at, seconds, fps=10, start=0):
    for index in range(round(start * fps), round(seconds * fps)):
        shift, file = index * 37 % 64, io.BytesIO()
        pixels = pixels_at(index / fps) + GRAIN[shift : shift + HEIGHT]
        Image.fromarray(np.uint8(pixels.clip(0, 255))).save(file, "JPEG", quality=80)
        yield Frame(file.getvalue(), index, index / fps)


def moving_times(frames, detector=None):
    detector = detector or Detector()
    return [frame.time for frame in frames if detector.detect(frame).moving_boxes]


def f_measure(scene, indices, first_scored, **options):
    detector, hits, total = Detector(**options), 0, 0
    for index in indices:
        mask = detector.apply(Frame(scene.jpeg(index), index, index / scene.fps)) == 255
        if index >= first_scored:
            truth = scene.mask(index)
            hits, total = hits + (mask & truth).sum(), total + mask.sum() + truth.sum()
    return 2 * hits / total


def with_clock(pixels, time):
    picture = Image.fromarray(pixels)
    text = f"12:{34 + int(time + 55) // 60:02}:{int(time + 55) % 60:02}"
    ImageDraw.Draw(picture).text(
        (8, 6), text, "white", ImageFont.load_default(18), stroke_width=1, stroke_fill=0
    )
    return np.asarray(picture)


def in_new_sun(pixels, time):
    """Over two seconds, all brightens but for the sharp shadow of a gable."""
    sunlit = 0.55 + abs(COLS - 0.4) > ROWS
    return pixels * (0.7 + 0.3 * min(time / 2, 1) * sunlit)


def swaying(pixels, time):
    """The top of the picture moves as leaves do."""
    rows, cols = np.indices((HEIGHT, WIDTH))
    offset = 2 * np.sin(rows / 5 + 7 * time) * np.sin(cols / 9 + 4 * time) * (rows < 100)
    return pixels[rows, (cols + np.rint(offset).astype(int)) % WIDTH]


SUDDEN = {
    "lamp": lambda pixels, time: pixels * (1.2 - 0.6 * COLS),
    "exposure": lambda pixels, time: pixels * (0.5 if time % 2 < 1 else 1.1),
    "white balance": lambda pixels, time: pixels * np.float32([1.1, 1, 0.85]),
    "flicker": lambda pixels, time: pixels * (0.92 + 0.08 * np.sin(12 * ROWS + 11 * time)),
    "infrared": lambda pixels, time: 0.8 * pixels[..., 1:2].repeat(3, 2),
    "sun": lambda pixels, time: in_new_sun(pixels, time) / 0.7 * 0.9,
}
LASTING = {
    "clock": with_clock,
    "shake": lambda pixels, time: np.roll(
        pixels, np.rint(1.4 * np.sin([23 * time, 31 * time])).astype(int), (0, 1)
    ),
    "sway": swaying,
}


@pytest.mark.parametrize("name", [*SUDDEN, *LASTING])
def test_a_nuisance_is_not_motion_and_hides_none(name):
    def disturbed(pixels, time):
        if name in LASTING:
            return LASTING[name](pixels, time)
        return SUDDEN[name](pixels, time - 4) if time >= 4 else pixels

    def moving_times_with(pixels_at):
        detector = Detector()
        if name in ("shake", "sway"):  # these take a few seconds to learn
            moving_times(film(lambda time: disturbed(EMPTY, time), 0, start=-5), detector)
        return moving_times(film(lambda time: disturbed(pixels_at(time), time), 8), detector)

    assert moving_times_with(lambda time: EMPTY) == []
    seen = moving_times_with(lambda time: with_crate(120 * (time - 3) - 50))
    assert 3 < seen[0] < 3.5
    assert 5.7 < seen[-1] < 6.5
    assert len(seen) >= 25


@pytest.mark.parametrize("fps", [2, 30])
def test_a_clock_is_not_motion_at_any_rate(fps):
    assert moving_times(film(lambda time: with_clock(EMPTY, time), 7, fps)) == []


@pytest.mark.parametrize("fps", [2, 25])
def test_what_leaves_after_the_start_leaves_no_ghost(fps):
    detector = Detector()
    moving_times(film(lambda time: with_crate(100 + 100 * max(time - 2, 0)), 6, fps), detector)
    for frame in film(lambda time: EMPTY, 8, fps, start=6):
        assert detector.detect(frame).boxes == []
    assert (
        abs(detector.background().to_rgb()[150:190, 100:150] - np.float32(EMPTY[150:190, 100:150])).mean() < 5
    )


@pytest.mark.parametrize("gaps", [[1], [1 / 3], [1 / 60], [0.01, 0.9, 0.04, 0.3, 0.04]])
def test_the_detailed_background_learns_at_any_rate(gaps):
    """Detection is blind to so fine a pattern, so nothing but the lessons brings it in."""
    pattern = 12 * np.cos(7 * np.pi / 16 * (2 * np.arange(WIDTH) % 16 + 1))[:, None]
    before, after = (next(film(lambda time, k=k: EMPTY + k * pattern, 1)).data for k in (0, 1))
    detector, times = Detector(), np.cumsum(gaps * round(40 / sum(gaps)))
    for index, time in enumerate(times):
        detector.detect(Frame(after if time > 5 else before, index, time))
    shown, known = (image.dequantized("Y")[..., 0, 7] for image in (read_dct(after), detector.background()))
    assert (known.mean(1) / shown.mean(1)).min() > 0.8


def test_a_waiting_thing_stays_foreground_and_a_parked_one_is_absorbed():
    detector = Detector()
    assert max(moving_times(film(lambda time: with_crate(min(60 * time - 110, 130)), 6), detector)) < 4.5
    waiting = list(film(lambda time: with_crate(130), 4, 2))
    shares = {}
    for index in range(12, 480):
        found = detector.detect(Frame(waiting[index % 8].data, index, index / 2))
        assert not found.moving_boxes
        shares[index / 2] = found.blocks[19:23, 17:22].mean()
    assert min(share for time, share in shares.items() if time < 130) == 1
    assert shares[239] == 0


def test_recovers_when_the_camera_is_turned():
    other_view, detector = np.roll(EMPTY, (45, 70), (0, 1)), Detector()
    moving_times(film(lambda time: EMPTY if time < 40 else other_view, 46, 2), detector)
    assert detector.detect(next(film(lambda time: other_view, 47, start=46))).boxes == []
    assert moving_times(
        film(lambda time: with_crate(100 * (time - 47), scene=other_view), 48, start=47), detector
    )


@pytest.mark.parametrize(
    ("width", "height", "fps"), [(160, 120, 10), (320, 240, 2), (320, 240, 30), (640, 480, 5), (1283, 722, 2)]
)
def test_masks_follow_outlines_under_clouds_at_any_size_and_rate(width, height, fps):
    scene = Scene(width, height, arrival=2, fps=fps)
    assert f_measure(scene, range(5 * fps), 3 * fps) > (0.85 if width > 160 else 0.7)  # walkers are 4 px wide


def test_probability_is_calibrated():
    scene, detector, pairs = Scene(WIDTH, HEIGHT, arrival=1, fps=10), Detector(), []
    for frame in scene.frames(50):
        holds = scene.mask(frame.index).reshape(30, 8, 40, 8).mean((1, 3)) > 0.1
        pairs.append([detector.detect(frame).probability.ravel(), holds.ravel()])
    probability, holds = np.concatenate(pairs, 1)
    bins = np.digitize(probability, [0.05, 0.35, 0.65, 0.95])
    means = [holds[bins == number].mean() for number in range(5)]
    assert means == sorted(means)
    assert means[0] < 0.01
    assert means[-1] > 0.9


def test_sensitivity_decides_on_faint_things():
    def faint(time):
        return EMPTY + (time > 2) * 0.18 * (with_crate(80 * (time - 2)) - np.float32(EMPTY))

    frames = list(film(faint, 5))
    areas = []
    for sensitivity in 0, 0.5, 1:
        detector = Detector(sensitivity=sensitivity)
        areas.append(sum(detector.detect(frame).blocks.sum() for frame in frames))
    assert areas[0] < areas[1] < areas[2]


def test_masks_change_nothing_else(frames):
    plain, painting = Detector(), Detector()
    for frame in frames:
        assert np.array_equal(plain.detect(frame).probability, painting.detect(frame, mask=True).probability)
    assert np.array_equal(plain.background().Y, painting.background().Y)


@pytest.mark.parametrize("fps", [2, 10])
def test_a_hunting_exposure_hides_nothing(fps):
    def hunting(time):
        return with_crate(60 * (time - 3) - 50) * (0.85 if time > 2 and round(time * fps) % 2 else 1)

    seen = moving_times(film(hunting, 8, fps))
    assert seen[0] > 3
    assert len(seen) >= 4 * fps


def test_a_small_thing_that_leaps_its_own_length_moves():
    def dog(time):
        pixels, left = EMPTY.copy(), max(round(60 * (time - 3)), 0)
        pixels[160:176, left : left + 24 * (time > 3)] = 190, 130, 60
        return pixels

    assert len(moving_times(film(dog, 8, 2))) >= 7


def test_what_arrives_after_an_exposure_step_may_wait_too():
    detector = Detector()
    moving_times(
        film(lambda t: with_crate(min(300 * (t - 3), 130)) * (0.75 if t >= 3 else 1), 30, 5), detector
    )
    assert (
        detector.detect(next(film(lambda t: with_crate(130) * 0.75, 31, start=30))).blocks[19:23, 17:22].all()
    )


def test_a_coloured_thing_in_a_grey_scene_is_not_daybreak():
    grey, detector = EMPTY[..., 1:2].repeat(3, 2), Detector()
    moving_times(film(lambda time: grey, 3), detector)
    grey[100:220, 100:220] = 200, 40, 40
    assert detector.apply(next(film(lambda time: grey, 4, start=3)))[100:220, 100:220].mean() > 230


def test_recovers_from_a_blank_picture():
    detector = Detector()
    moving_times(film(lambda time: EMPTY * 0 + 255 if 3 < time < 13 else EMPTY, 20, 5), detector)
    assert detector.detect(next(film(lambda time: EMPTY, 21, start=20))).boxes == []


@pytest.mark.parametrize("onset", [0, 3])
def test_an_exposure_that_settles_from_glare_is_not_motion_and_hides_none(onset):
    def settling(pixels, time):
        return pixels * (1 + 3 * np.exp(2 * (onset - time)) * (time >= onset))

    detector = Detector()
    assert moving_times(film(lambda time: settling(EMPTY, time), onset + 4), detector) == []
    assert detector.detect(next(film(lambda time: EMPTY, 8, start=onset + 4))).boxes == []
    seen = moving_times(film(lambda time: settling(with_crate(80 * (time - onset) - 60), time), onset + 4))
    assert len(seen) >= 25  # of 35; at first the crate is as white as the street


def test_a_slow_rise_into_glare_is_not_motion():
    assert moving_times(film(lambda time: EMPTY * np.interp(time, [3, 4, 8, 11], [1, 3, 3, 1]), 13)) == []


@pytest.mark.parametrize("rate", [-0.2, 0.2])
def test_a_white_thing_is_not_glare(rate):
    def white_van(time):
        pixels = EMPTY * np.exp(rate * max(time - 3, 0))
        pixels[150:190, : max(round(80 * (time - 3)), 0)] = 255
        return pixels

    assert len(moving_times(film(white_van, 5))) >= 18


@pytest.mark.parametrize(
    ("scene", "colour", "fps"),
    [(EMPTY * 0.25 + 185, 250, 10), (EMPTY, (250, 30, 30), 3)],
    ids=["white", "red"],
)
def test_a_bright_thing_as_light_as_its_ground_is_not_glare(scene, colour, fps):
    def van(time):
        pixels = scene * np.exp(-0.1 * max(time - 5, 0))
        pixels[152:192, : max(round(80 * (time - 5)), 0)] = colour
        return pixels

    detector = Detector()
    moving_times(film(van, 7, fps), detector)
    assert detector.detect(next(film(van, 8, fps, start=7))).blocks[20:24, :20].mean() > 0.9


def test_what_a_given_background_lacks_stays_foreground():
    detector = Detector(background=EMPTY)
    for frame in film(lambda time: with_crate(130), 20, 5):
        found = detector.detect(frame)
        assert found.blocks[19:23, 17:22].all()
        assert not found.moving_boxes


def test_heavy_noise_is_not_motion_against_a_given_background():
    frames = Scene(WIDTH, HEIGHT, vehicles=0, walkers=0, clouds=0, noise=14, fps=10).frames(40)
    assert moving_times(frames, Detector(background=EMPTY)) == []
