"""Variations on a labelled scene: another camera, another day and other people."""

import actors
import cv2
import nuisances
import numpy as np
import simplejpeg
from labelled import FOREGROUND, Footage

from dctbg import Frame

FPS = 25
LENGTH = 300  # frames at most
LABEL_EVERY = 5  # on a still background, where every frame could be labelled


def choose_frames(rng, footage):
    """Frame indices at some rate, forwards or backwards, from a moment when the scene is nearly empty."""
    share = {index: np.mean(labels == FOREGROUND) for index, labels in footage.truth.items()}
    first, stride = min(share), rng.choice([1, 1, 1, 2, 2, 3, 6, 12])
    openings = [index for index in share if share[index] < 0.015]
    for _ in range(20):
        start = rng.choice(openings) if openings and rng.random() < 0.7 else first % stride
        step = stride * rng.choice([-1, 1])
        indices = range(start, len(footage.frames) if step > 0 else -1, step)[:LENGTH]
        if sum(share.get(index, 0) > 0.005 for index in indices) >= 12:
            return indices
    return range(max(first - 100, 0), len(footage.frames))[:LENGTH]


def framing(rng, shape):
    """A function that crops, mirrors and scales pictures, so that blocks fall elsewhere."""
    zoom = rng.choice([0.4, 0.55, 0.75, 1, 1.25, 2], p=[0.08, 0.12, 0.14, 0.5, 0.1, 0.06])
    top, left = rng.integers(8, size=2)
    mirror = rng.choice([-1, 1])
    size = round((shape[1] - left) * zoom), round((shape[0] - top) * zoom)
    smooth = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return lambda picture, labels=False: cv2.resize(
        picture[top:, left:][:, ::mirror], size, interpolation=cv2.INTER_NEAREST_EXACT if labels else smooth
    )


def sensor(rng, shape):
    """A function that gives pictures another colour response, exposure, noise and compression."""
    saturation = rng.choice([0, 0.5, 1, 1, 1, 1, 1.3])
    mixing = saturation * np.eye(3)[rng.permutation(3)] + (1 - saturation) / 3
    exposure = rng.choice([0.15, 0.35, 0.7, 1, 1, 1, 1, 1, 1.25])
    black = rng.choice([0, 0, 16, 35])
    curve = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2)) * (255 - black) * exposure + black * min(
        exposure, 1
    )
    haze = rng.uniform(0.4, 0.75) * (exposure >= 1 and rng.random() < 0.2)
    curve = np.uint8(np.clip(curve + haze * (140 - curve), 0, 255))
    grain = nuisances.smooth_noise(rng, (2 * shape[0], 2 * shape[1]), rng.choice([1, 1, 2]), 4)
    grain = (grain[..., :1] + 0.5 * saturation * grain[..., 1:]) * rng.choice([0.5, 1, 1, 2, 3, 5])
    grain = np.int16(np.rint(grain))
    qualities = (
        rng.integers(25, 95, 3) if rng.random() < 0.15 else [rng.choice([35, 55, 75, 75, 85, 85, 92])] * 3
    )
    sampling = str(rng.choice(["420", "420", "422", "444"]))

    def record(pixels, time):
        top, left = rng.integers(shape[:2])
        pixels = cv2.LUT(cv2.transform(pixels, mixing), curve)
        pixels = cv2.add(pixels, grain[top : top + shape[0], left : left + shape[1]], dtype=cv2.CV_8U)
        return simplejpeg.encode_jpeg(pixels, qualities[int(time / 0.9) % 3], "BGR", sampling)

    return record


def plain_frames(rng, footage):
    """(seconds, pixels, labels or None), from the footage or, without labels, from its still background."""
    if footage.truth:
        indices = choose_frames(rng, footage)
        return [
            (
                abs(i - indices[0]) / FPS,
                simplejpeg.decode_jpeg(footage.frames[i].data, "BGR"),
                footage.truth.get(i),
            )
            for i in indices
        ]
    empty, stride = np.zeros(footage.background.shape[:2], np.uint8), rng.choice([1, 1, 2, 5])
    return [(i * stride / FPS, footage.background, None if i % LABEL_EVERY else empty) for i in range(LENGTH)]


def take(footage: Footage, seed: int) -> Footage:
    rng = np.random.default_rng([seed, *footage.name.encode()])
    plain = plain_frames(rng, footage)
    frame = framing(rng, plain[0][1].shape)
    opening = frame(plain[0][1])
    shape = opening.shape
    lights = (
        [None] * 5 + [nuisances.clouds] * 3 + [nuisances.lamps] * 2 + [nuisances.flicker, nuisances.sunshine]
    )
    light, motion = rng.choice(lights), rng.choice([None] * 5 + [nuisances.shake, nuisances.sway])
    gain, offset = light and light(rng, shape), motion and motion(rng, shape)
    cast = actors.cast(rng, opening, 0, plain[-1][0]) if seed % 2 or not footage.truth else []
    record, grid = sensor(rng, shape), np.float32(np.dstack(np.indices(shape[:2])[::-1]))

    result = Footage(footage.name, [], {})
    for index, (time, pixels, labels) in enumerate(plain):
        pixels, covered = frame(pixels), np.zeros(shape[:2], bool)
        labels = None if labels is None else frame(labels, labels=True)
        if offset:
            moved = grid + offset(time)
            pixels = cv2.remap(pixels, moved, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            if labels is not None:
                labels = cv2.remap(labels, moved, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)
        for actor in cast:
            actor.draw(pixels, covered, time)
        result.frames.append(
            Frame(record(nuisances.relight(pixels, gain(time)) if gain else pixels, time), index, time)
        )
        if labels is not None and index:
            result.truth[index] = np.where(covered, np.uint8(FOREGROUND), labels)
    return result
