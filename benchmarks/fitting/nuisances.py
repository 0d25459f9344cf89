"""Changes that are not foreground. Each makes a function of time from a generator and a picture's shape."""

import cv2
import numpy as np


def smooth_noise(rng, shape, grain, channels=1):
    """Noise of about unit deviation whose features are `grain` pixels across."""
    knots = rng.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2, channels), np.float32)
    return cv2.resize(knots, shape[1::-1], interpolation=cv2.INTER_CUBIC).reshape(*shape[:2], channels)


def relight(pixels, gain):
    gain = cv2.resize(np.float32(gain), pixels.shape[1::-1])
    return cv2.multiply(pixels, gain if gain.ndim == 3 else cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def clouds(rng, shape, depth=None):
    """A gain field that drifts across the picture."""
    sky = smooth_noise(rng, (256, 256), rng.uniform(10, 40))[..., 0]
    sky = np.float32(1 - (depth or rng.uniform(0.1, 0.28)) * (1 + np.tanh(rng.uniform(0.8, 2) * sky)))
    sky, wind = cv2.GaussianBlur(sky, (0, 0), 1.5), rng.normal(0, 7, 2)

    def gain(time):
        drift = np.column_stack([np.eye(2), wind * time])
        return cv2.warpAffine(sky, drift, (40, 30), borderMode=cv2.BORDER_REFLECT)[..., None]

    return gain


def lamps(rng, shape):
    """Lamps and exposure steps: every few seconds the light moves to another level, slope and tint."""
    lights = [
        np.exp(
            rng.normal(-0.1, 0.25)
            + rng.choice([0, 0.1, 0.25]) * smooth_noise(rng, (30, 40), 30)
            + rng.normal(0, 0.025, 3)
        )
        for _ in range(8)
    ]
    hold, fade = rng.uniform(2, 6), rng.choice([0.01, 0.3, 1.5])

    def gain(time):
        step, since = divmod(time, hold)
        share = min(since / fade, 1)
        return share * lights[int(step) % 8] + (1 - share) * lights[int(step - 1) % 8]

    return gain


def flicker(rng, shape):
    """The rolling bands of mains light."""
    phase = np.linspace(0, 2 * np.pi * rng.uniform(0.3, 3.5), 120)[:, None, None]
    depth, roll = rng.uniform(0.03, 0.12), rng.uniform(3, 30)
    return lambda time: 1 - depth * (1 + np.sin(phase + roll * time))


def sunshine(rng, shape):
    """Sun that comes and goes, and draws fixed shadows with sharp edges."""
    sunlit = np.float32(smooth_noise(rng, shape, shape[0] / rng.uniform(2, 5)) > -0.4)
    sunlit = cv2.GaussianBlur(sunlit, (0, 0), rng.uniform(0.7, 3))[..., None]
    relief = (
        sunlit * (1 + 0.15 * smooth_noise(rng, shape, 8)) * rng.uniform(0.2, 0.6) * np.float32([0.8, 1, 1.1])
    )
    period, phase = rng.uniform(6, 20), rng.uniform(0, 7)
    return lambda time: 0.75 + relief * np.float32(0.5 + 0.5 * np.tanh(2 * np.sin(7 * time / period + phase)))


def shake(rng, shape):
    """The whole picture's offset in pixels, in gusts."""
    reach, gusty = shape[0] / 240 * rng.choice([0.4, 1, 2.5]), rng.random()
    rates, phases = rng.uniform(3, 30, (2, 2, 3))
    return lambda time: (
        reach * (1 + gusty * np.sin(1.3 * time)) / 2 * np.sin(rates * time + phases).sum(1) * (0.7, 1)
    ).astype(np.float32)


def sway(rng, shape):
    """Each pixel's offset, where a part of the picture moves like leaves or water."""
    region = np.clip(3 * smooth_noise(rng, shape, shape[0] / 2) + rng.uniform(-2, 1), 0, 1)
    region *= shape[0] / 240 * rng.uniform(0.5, 3)
    waves = [region * smooth_noise(rng, shape, rng.uniform(6, 40), 2) for _ in range(3)]
    rates = rng.uniform(2, 14, 3)
    return lambda time: sum(
        wave * np.float32(np.sin(rate * time)) for wave, rate in zip(waves, rates, strict=True)
    )
