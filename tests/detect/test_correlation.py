"""What is particular to the paper's detector."""

import numpy as np
from scipy import ndimage

import dctbg
from dctbg import Detector, Frame, ops


def texture(seed, contrast=25):
    grain = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(64, 64)), 1)
    return np.uint8(110 + contrast * grain / grain.std())


def trained(picture, **options):
    detector = Detector("correlation", **options)
    for _ in range(50):
        detector.detect(picture)
    return detector


def test_its_probability_is_that_of_the_operators():
    background = dctbg.DCTImage.from_pixels(texture(0))
    blend = np.linspace(0, 1, 64)
    frame = dctbg.DCTImage.from_pixels(np.uint8(texture(0) * blend + texture(1) * (1 - blend)))
    detector = trained(background, sensitivity=0.75)  # equal priors
    snr = np.sqrt(ops.energy(frame.dequantized("Y"))) / detector._model.noise()
    correlation = ops.correlate(frame.dequantized("Y"), background.dequantized("Y"))
    expected = 1 - ops.match_probability(correlation, snr, table=ops.MatchTable.default())
    assert np.ptp(expected) > 0.8
    assert np.mean(np.abs(detector.detect(frame).probability - expected) < 0.05) > 0.95  # some cross a bin


def test_gain_and_offset_are_not_foreground():
    detector = trained(texture(0))
    assert detector.detect(np.uint8(0.4 * texture(0) + 120)).probability.max() < 0.5
    assert detector.detect(texture(1)).blocks.mean() > 0.9


def test_flat_blocks_are_unsure():
    found = trained(texture(0)).detect(texture(0, contrast=0))
    np.testing.assert_allclose(found.probability, 0.5, atol=0.05)
    assert not found.boxes


def test_a_lasting_change_that_brings_more_noise_does_not_keep_moving():
    detector, rng = trained(texture(0) // 2), np.random.default_rng(0)
    found = [detector.detect(np.uint8(texture(1) // 2 + rng.integers(0, 32, (64, 64)))) for _ in range(50)]
    assert found[0].moving_boxes and found[-1].boxes
    assert not any(later.moving_boxes for later in found[15:])


def test_a_change_is_absorbed_in_the_same_time_at_any_rate():
    before, after = (dctbg.DCTImage.from_pixels(texture(seed)).to_bytes() for seed in (0, 1))
    seconds = []
    for fps in 2, 10, 30:
        detector = Detector("correlation")
        frames = (Frame(before if i < 100 * fps else after, i, i / fps) for i in range(400 * fps))
        seconds.append(sum(bool(detector.detect(frame).boxes) for frame in frames) / fps)
    assert 10 < min(seconds) < max(seconds) + 1 < 1.25 * min(seconds)


def test_sensitivity_trades_misses_for_alarms(frames):
    areas = []
    for sensitivity in 0, 0.5, 1:
        detector = Detector("correlation", sensitivity=sensitivity)
        areas.append([detector.detect(frame).blocks.mean() for frame in frames])
    assert 0 < sum(areas[0]) < sum(areas[1]) < sum(areas[2])
    assert max(areas[2][:20]) < 0.02  # the street is empty until then
