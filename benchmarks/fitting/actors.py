"""Made-up people, vehicles and blobs that cross the footage, so that a fit sees more than its few casts."""

import cv2
import numpy as np
from nuisances import smooth_noise

SIDE = 96  # sprites are drawn on a square of this size, then scaled


def fabric(rng, scene):
    """A colour with folds and perhaps a pattern. Some are taken from the scene, as camouflage."""
    if rng.random() < 0.2:
        colour = scene[rng.integers(len(scene)), rng.integers(scene.shape[1])] * rng.uniform(0.6, 1.3)
    else:
        colour = 255 * rng.random() ** 1.7 * np.exp(rng.normal(0, rng.choice([0.04, 0.12, 0.5]), 3)) + 4
    shape = SIDE, SIDE
    folds = rng.uniform(0.03, 0.2) * smooth_noise(rng, shape, 20)
    weave = rng.choice([0.01, 0.03, 0.08, 0.25]) * smooth_noise(rng, shape, rng.uniform(2, 8))
    return np.uint8(np.clip(colour * np.exp(folds + weave), 0, 255))


def person(phase):
    """Which fabric covers each pixel of the sprite, from 1; 0 is empty."""
    parts, swing = np.zeros((SIDE, SIDE), np.uint8), np.sin(phase)
    for side in -1, 1:
        cv2.line(parts, (48 + 5 * side, 52), (int(48 + side * (4 + 14 * swing)), 90), 1, 11)
        cv2.line(parts, (48 + 10 * side, 22), (int(48 + side * (13 - 7 * swing)), 52), 2, 7)
    cv2.ellipse(parts, (48, 36), (13, 21), 0, 0, 360, 2, -1)
    cv2.circle(parts, (48, 10), 7, 3, -1)
    cv2.ellipse(parts, (48, 8), (7, 6), 0, 170, 370, 4, -1)
    return parts


def vehicle(_phase):
    parts = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(
        parts, [np.int32([(2, 60), (20, 54), (30, 32), (70, 32), (80, 54), (94, 58), (94, 84), (2, 84)])], 1
    )
    cv2.fillPoly(parts, [np.int32([(25, 54), (33, 37), (67, 37), (74, 54)])], 2)
    for x in 22, 74:
        cv2.circle(parts, (x, 84), 10, 3, -1)
        cv2.circle(parts, (x, 84), 4, 4, -1)
    return parts


def blob(rng):
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    reach = np.hypot(x, y) if rng.random() < 0.6 else np.maximum(abs(x), abs(y))
    inside = reach + rng.uniform(0, 0.15) * smooth_noise(rng, x.shape, 24)[..., 0] < 0.8
    parts = np.uint8(inside * (1 + smooth_noise(rng, x.shape, rng.uniform(10, 90), 4).argmax(2)))
    return lambda _phase: parts


class Actor:
    """Crosses the picture once, perhaps with a pause, and casts a shadow."""

    def __init__(self, rng, scene, enters, sun):
        height, width = scene.shape[:2]
        self.shape = [person, person, person, vehicle, vehicle, blob(rng)][rng.integers(6)]
        self.fabrics = np.stack([fabric(rng, scene) for _ in range(5)])
        self.size = height * np.exp(rng.uniform(np.log(0.06), np.log(0.7 if rng.random() < 0.85 else 1.5)))
        self.pace = (
            rng.uniform(0.3, 1.2) * (3 if self.shape is vehicle else 1) * (self.size * height / 4) ** 0.5
        )
        heading = rng.choice([0, np.pi]) + rng.normal(0, 0.6)
        self.direction = np.array([np.cos(heading), np.sin(heading)])
        self.waypoint = rng.uniform(0.1, 0.9, 2) * (width, height)
        gaps = np.where(self.direction > 0, self.waypoint, (width, height) - self.waypoint) + self.size / 2
        self.arrives = enters + min(gaps / abs(self.direction)) / self.pace
        self.pause = rng.exponential(4) * (rng.random() < 0.35)
        self.softness = rng.uniform(0.4, 1.0)
        self.sun = sun

    def draw(self, pixels, covered, time):
        walked = self.pace * (min(time - self.arrives, 0) + max(time - self.arrives - self.pause, 0))
        centre = self.waypoint + walked * self.direction
        low = np.maximum(centre - 1.6 * self.size, 0).astype(int)
        high = np.minimum(centre + 1.6 * self.size, pixels.shape[1::-1]).astype(int)
        if (high - low < 2).any():
            return
        window, zoom = np.s_[low[1] : high[1], low[0] : high[0]], self.size / SIDE
        parts = self.shape(8 * walked / self.size)
        sprite = self.fabrics[(parts, *np.indices(parts.shape, sparse=True))]
        place = np.column_stack([zoom * np.eye(2), centre - low - self.size / 2])
        silhouette = np.float32(parts > 0)

        def placed(picture, matrix, blur, **options):
            return cv2.GaussianBlur(
                cv2.warpAffine(picture, matrix, tuple(high - low), **options), (0, 0), blur
            )

        lean, length, blur, depth = self.sun
        if depth.any():
            cast = place @ np.array([[1, -lean, lean * SIDE], [0, length, (1 - length) * SIDE], [0, 0, 1]])
            shade = placed(silhouette, cast, min(0.6 + blur * self.size, 6))
            pixels[window] = cv2.multiply(pixels[window], 1 - cv2.merge([shade * d for d in depth]), dtype=0)
        alpha = placed(silhouette, place, self.softness)
        outfit = placed(sprite, place, self.softness, borderMode=cv2.BORDER_REPLICATE)
        pixels[window] = cv2.blendLinear(outfit, pixels[window], alpha, 1 - alpha)
        covered[window] |= alpha > 0.35


def cast(rng, scene, start, seconds):
    """Actors under one sun, who enter at random times."""
    depth = rng.choice([0, 0.15, 0.3, 0.45, 0.6]) * (1 + rng.uniform(0, 0.12) * np.array([-1, 0, 1]))
    sun = (
        rng.uniform(-1, 1),
        rng.choice([-1, 1]) * rng.uniform(0.2, 0.7),
        rng.choice([0, 0.02, 0.06]),
        np.float32(depth),
    )
    count = 1 + rng.poisson(seconds * rng.uniform(0.1, 0.5))
    return [Actor(rng, scene, start + rng.uniform(0.3, seconds - 1), sun) for _ in range(count)]
