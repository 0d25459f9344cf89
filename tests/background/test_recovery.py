"""estimate_background and its kin, on generated streets whose true background is known."""

import io
import logging
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import dctbg
from dctbg.background import estimate_model, opening_background, sample
from dctbg.bench.scene import Scene

SIZE = 320, 240


def code(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(file, "JPEG", **{"quality": 90, **options})
    return file.getvalue()


def psnr(pixels, truth):
    error = (np.float64(pixels) - truth) @ (0.299, 0.587, 0.114)
    return 10 * np.log10(255**2 / np.mean(error**2))


def median(jpegs):
    return np.median([np.asarray(Image.open(io.BytesIO(data)).convert("RGB")) for data in jpegs], axis=0)


def with_box(pixels, x, y, color=(200, 30, 160)):
    pixels = pixels.copy()
    pixels[y : y + 53, x : x + 41] = color
    pixels[y + 10 : y + 40 : 6, x + 8 : x + 30] = 250
    return pixels


@pytest.fixture(scope="module")
def empty():
    return Scene(*SIZE, vehicles=0, walkers=0, clouds=0)


@pytest.fixture(scope="module")
def crowd():
    """Forty frames of a busy street."""
    scene = Scene(*SIZE, vehicles=6, walkers=16, clouds=0)
    return [scene.pixels(7 * index) for index in range(40)]


def test_a_crowd_is_removed_better_than_by_the_median(crowd, empty, cpu_level):
    jpegs = [code(pixels) for pixels in crowd]
    found = psnr(dctbg.estimate_background(jpegs).to_rgb(), empty.background)
    assert found > max(40, psnr(median(jpegs), empty.background) + 3)


@pytest.mark.parametrize("size", [(160, 120), (330, 250)])
def test_a_road_that_is_seen_only_through_narrow_gaps_is_pieced_together(size):
    scene = Scene(*size, vehicles=8, walkers=30, clouds=0, seed=7)
    jpegs = [scene.jpeg(3 * index, quality=90) for index in range(80)]
    found = psnr(dctbg.estimate_background(jpegs).to_rgb(), scene.background)
    assert found > max(35, psnr(median(jpegs), scene.background) + 3)


@pytest.mark.parametrize("present", [range(32), range(8, 40), range(4, 36)])
def test_something_that_stands_still_most_of_the_time_is_left_out(empty, present):
    frames = [with_box(empty.pixels(i), 131, 120) if i in present else empty.pixels(i) for i in range(40)]
    assert psnr(dctbg.estimate_background(map(code, frames)).to_rgb(), empty.background) > 39


@pytest.mark.parametrize("kind", [np.asarray, code, dctbg.DCTImage.from_pixels])
def test_two_photos_are_enough(empty, kind):
    photos = [with_box(empty.pixels(0), 50, 130), with_box(empty.pixels(1), 210, 110)]
    assert psnr(dctbg.estimate_background(map(kind, photos)).to_rgb(), empty.background) > 36


def test_exposure_drift_leaves_no_seams(crowd, empty):
    gains = np.linspace(0.65, 1, len(crowd))
    found = dctbg.estimate_background(code(pixels * gain) for pixels, gain in zip(crowd, gains, strict=True))
    pixels = found.to_rgb()
    assert psnr(pixels * (empty.background.mean() / pixels.mean()), empty.background) > 37


def test_frames_of_every_quality_and_sampling_mix(crowd, empty):
    codings = [{"quality": 60}, {"subsampling": 0}, {"subsampling": 1}, {"progressive": True}]
    jpegs = [code(pixels, **codings[index % 4]) for index, pixels in enumerate(crowd)]
    found = dctbg.estimate_background([code(crowd[0][..., 1]), *jpegs])
    assert found.color_space == "YCbCr"
    assert psnr(found.to_rgb(), empty.background) > 37


@pytest.mark.parametrize("sampling", ["4:2:0", "4:2:2", "4:4:4", "gray"])
@pytest.mark.parametrize("size", [(1, 1), (17, 9), (3, 900), (982, 737)])
def test_copies_of_one_picture_give_that_picture(size, sampling):
    pixels = np.random.default_rng(0).integers(256, size=(size[1], size[0], 3), dtype=np.uint8)
    image = dctbg.DCTImage.from_pixels(pixels, quality=75, sampling=sampling)
    found = dctbg.read_dct(dctbg.estimate_background([image] * 3).to_bytes())
    assert (found.width, found.height, found.sampling) == (*size, image.sampling)
    for plane in range(len(image.planes)):
        np.testing.assert_array_equal(found.dequantized(plane), image.dequantized(plane))


@pytest.mark.parametrize("level", [0, 255])
def test_blank_frames(level):
    assert (dctbg.estimate_background([np.full((40, 50), level, np.uint8)] * 20).to_gray() == level).all()


def test_damaged_frames_are_left_out_and_reported(crowd, caplog):
    jpegs = [code(pixels) for pixels in crowd[:10]]
    with caplog.at_level(logging.WARNING, "dctbg"):
        found = dctbg.estimate_background([b"", jpegs[0][:5000], *jpegs, b"\x89PNG"])
    assert "3 of the 13 frames" in caplog.text
    np.testing.assert_array_equal(found.Y, dctbg.estimate_background(jpegs).Y)


def test_a_file_of_mostly_damaged_frames_is_searched_for_whole_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "MOST_FRAMES", 4)
    whole = code(np.random.default_rng(0).integers(256, size=(64, 64, 3)))
    (tmp_path / "a.mjpeg").write_bytes(b"".join(whole if i in (5, 15) else whole[:-900] for i in range(31)))
    found = dctbg.estimate_background(tmp_path / "a.mjpeg")
    np.testing.assert_array_equal(found.Y, dctbg.read_dct(whole).dequantized("Y"))


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([], "at least two frames, not 0"),
        ([np.zeros((16, 16), np.uint8)], "at least two frames, not 1"),
        ([b"text", b""], "not 0; 2 of the 2 frames sampled cannot be read"),
        ([np.zeros((16, 24), np.uint8), np.zeros((16, 32), np.uint8)], "differ in size: 24x16 and 32x16"),
    ],
)
def test_unusable_input_gets_a_clear_error(frames, message):
    with pytest.raises(ValueError, match=message):
        dctbg.estimate_background(frames)


@pytest.mark.parametrize(
    "opened", [lambda path: path, dctbg.open, lambda path: io.BytesIO(path.read_bytes())]
)
def test_a_long_recording_is_sampled_to_its_end(tmp_path, empty, opened):
    hidden, clear = code(with_box(empty.background, 131, 120)), code(empty.background)
    (tmp_path / "long.mjpeg").write_bytes(hidden * 900 + clear * 100)
    shares = []
    found = dctbg.estimate_background(opened(tmp_path / "long.mjpeg"), progress=shares.append)
    assert psnr(found.to_rgb(), empty.background) > 38
    known = [share for share in shares if share is not None]
    assert known == sorted(known)
    assert 0.99 < known[-1] <= 1


def test_an_endless_supply_is_thinned_evenly_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(sample, "MOST_JPEG_BYTES", 1 << 20)
    tracemalloc.start()
    kept = sample.thin((number.to_bytes(4) * 5000 for number in range(10_000)), 160)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    numbers = [int.from_bytes(data[:4]) for data in kept]
    assert peak < 1.2 * (1 << 20)
    assert len(set(np.diff(numbers))) == 1
    assert numbers[0] == 0 and numbers[-1] > 9500


def test_variance_and_noise_are_those_of_the_frames():
    rng = np.random.default_rng(0)
    deviation = np.where(np.arange(128) < 96, 3.0, 6.0)[:, None]
    model = estimate_model(np.uint8(128.5 + deviation * rng.standard_normal((60, 96, 128, 3))))
    assert model.variance.shape == (96, 128)
    assert model.variance[:, :96].mean() == pytest.approx(9, rel=0.15)
    assert model.variance[:, 96:].mean() == pytest.approx(36, rel=0.15)
    assert 7 < model.noise < 20


def test_mahalanobis_segmentation_finds_what_moves():
    scene = Scene(*SIZE, vehicles=4, walkers=8, clouds=0)
    model = estimate_model(scene.jpeg(5 * index, quality=90) for index in range(30))
    found, truth = model.segment(scene.jpeg(203, quality=90)), scene.mask(203)
    assert set(np.unique(found)) == {0, 255}
    assert found[truth].mean() > 0.9 * 255
    assert found[~truth].mean() < 0.08 * 255  # shadows count as background in the truth
    with pytest.raises(ValueError, match="16x16, but the background is 320x240"):
        model.segment(np.zeros((16, 16), np.uint8))


class TestOpening:
    def write(self, folder, jpegs):
        (folder / "recording.mjpeg").write_bytes(b"".join(jpegs))
        return folder / "recording.mjpeg"

    def test_it_sees_through_a_crowd(self, tmp_path, crowd, empty):
        path = self.write(tmp_path, [data for data in map(code, crowd) for _ in range(12)])
        assert psnr(opening_background(path).to_rgb(), empty.background) > 34

    def test_it_has_the_first_frames_exposure_and_ignores_the_rest_of_a_long_file(self, tmp_path, empty):
        dim, bright, other = map(code, (empty.background * 0.8, empty.background, empty.background[::-1]))
        path = self.write(tmp_path, [dim] * 100 + [bright] * 700 + [other] * 1200)
        assert psnr(opening_background(path).to_rgb(), empty.background * 0.8) > 36

    def test_it_is_never_of_another_view_than_the_first_frame(self, tmp_path):
        first, other = np.random.default_rng(0).integers(256, size=(2, 96, 128, 3))
        assert opening_background(self.write(tmp_path, [code(first)] * 10 + [code(other)] * 200)) is None

    def test_unsuitable_sources_give_none_and_lose_no_frame(self, tmp_path, empty):
        data = empty.jpeg(0)
        assert opening_background(self.write(tmp_path, [data] * 2)) is None
        assert opening_background(self.write(tmp_path, [data[:3000]] * 50)) is None
        assert opening_background(self.write(tmp_path, [data] * 25 + [code(np.zeros((8, 8)))] * 25)) is None
        pipe = dctbg.open(io.BytesIO(data * 50))
        assert opening_background(pipe) is None
        assert len(list(pipe)) == 50
