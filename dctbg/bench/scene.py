"""A generated street with known truth, for the demo, the benchmarks and the tests."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from dctbg.bench import artwork
from dctbg.frame import Frame

# Lengths are in stage units, and speeds in units a second; a negative speed is leftward.
ROAD_LANES = (259, 210), (207, -170)  # the line that wheels touch, and the speed
PAVEMENT_LANES = (308, 62), (148, -54), (316, -70), (154, 58)
MARGIN = 110  # longer than any mover, so that each starts out of sight
CLOUD_SPEED = 60
POSES_A_SECOND = 10
NOISE_SHIFTS = 1 << 16


@dataclass(slots=True)
class _Mover:
    poses: list[Image.Image]
    ground: float
    speed: float
    lag: float
    """How far it is behind the first in its lane, as a share of the lane's loop."""


class Scene:
    """A fixed camera over a street. A frame depends only on the arguments and on its index.

    `vehicles` and `walkers` go round in a loop, most of them in view at any time: 0 and 0 is an empty
    street, 10 and 30 a crowded one. With an `arrival` time in seconds, the street is empty until then
    and each passes only once. `clouds` is the share of the light that a cloud's shadow takes, and
    `noise` is the sensor's standard deviation.
    """

    def __init__(
        self,
        width: int = 640,
        height: int = 480,
        *,
        seed: int = 0,
        vehicles: int = 3,
        walkers: int = 3,
        arrival: float | None = None,
        clouds: float = 0.3,
        noise: float = 2.0,
        fps: float = 25,
    ) -> None:
        self.width, self.height, self.fps = width, height, fps
        self._seed, self._arrival = seed, arrival
        self._scale = height / artwork.STAGE_HEIGHT
        rng = np.random.default_rng(seed)
        self._street = artwork.street(width, height, rng)
        self._light = self._cloud_shadows(clouds, rng)
        grain = rng.standard_normal(width * height * 3 + NOISE_SHIFTS, np.float32)
        self._noise = np.rint(noise * grain).astype(np.int16)
        cars = [[artwork.vehicle(number, self._scale)] for number in range(vehicles)]
        people = [
            [artwork.walker(number, pose, self._scale) for pose in range(artwork.POSES)]
            for number in range(walkers)
        ]
        movers = [*_line_up(cars, ROAD_LANES, rng), *_line_up(people, PAVEMENT_LANES, rng)]
        self._movers = sorted(movers, key=lambda mover: mover.ground)

    @property
    def background(self) -> NDArray[np.uint8]:
        """The empty street in full light and without noise, as RGB."""
        return np.array(self._street)

    def pixels(self, index: int) -> NDArray[np.uint8]:
        """Frame `index` as RGB, `(height, width, 3)`."""
        picture = self._street.copy()
        for sprite, corner in self._sprites(index):
            picture.paste(sprite, corner, sprite)
        drift = round(-CLOUD_SPEED * self._scale * index / self.fps) % (2 * self.width)
        lit = np.multiply(np.asarray(picture), self._light[:, drift : drift + self.width])
        lit >>= 8
        shift = np.random.default_rng([self._seed, index]).integers(NOISE_SHIFTS)
        noisy: NDArray[np.int16] = lit.view(np.int16)
        noisy += self._noise[shift : shift + lit.size].reshape(lit.shape)
        return noisy.clip(np.int16(0), np.int16(255), out=noisy).astype(np.uint8)

    def mask(self, index: int) -> NDArray[np.bool_]:
        """Which pixels of frame `index` show a vehicle or a walker. Shadows do not count."""
        cover = Image.new("L", (self.width, self.height))
        for sprite, corner in self._sprites(index):
            cover.paste(255, corner, sprite.getchannel("A").point(lambda alpha: 255 * (alpha >= 128)))
        return np.asarray(cover) > 0

    def jpeg(
        self,
        index: int,
        *,
        quality: int = 80,
        sampling: str = "4:2:0",
        restart: int = 0,
        optimize: bool = False,
    ) -> bytes:
        """Frame `index`, coded by Pillow.

        `sampling` is "4:2:0", "4:2:2", "4:4:4" or "gray"; `restart` is the restart interval in MCUs;
        `optimize` gives each frame Huffman tables of its own.
        """
        picture, file = Image.fromarray(self.pixels(index)), io.BytesIO()
        if sampling == "gray":
            picture, sampling = picture.convert("L"), "4:4:4"
        picture.save(
            file,
            "JPEG",
            quality=quality,
            subsampling=sampling,
            restart_marker_blocks=restart,
            optimize=optimize,
        )
        return file.getvalue()

    def frames(self, count: int, **coding: Any) -> Iterator[Frame]:
        """The first `count` frames; `coding` is as for `jpeg`."""
        return (Frame(self.jpeg(index, **coding), index, index / self.fps) for index in range(count))

    def _sprites(self, index: int) -> Iterator[tuple[Image.Image, tuple[int, int]]]:
        """What is in view and where, from far to near."""
        time, loop = index / self.fps, self.width / self._scale + MARGIN
        for mover in self._movers:
            travelled = abs(mover.speed) * (time - (self._arrival or 0)) - mover.lag * loop
            if self._arrival is None:
                travelled = (travelled + loop / 3) % loop
            if 0 < travelled < loop:
                sprite = mover.poses[int(time * POSES_A_SECOND + 20 * mover.lag) % len(mover.poses)]
                nose = round(travelled * self._scale)
                left = nose - sprite.width if mover.speed > 0 else self.width - nose
                yield sprite, (left, round(mover.ground * self._scale) - sprite.height)

    def _cloud_shadows(self, depth: float, rng: np.random.Generator) -> NDArray[np.uint16]:
        """The light on each pixel in 256ths, on a band that repeats after two picture widths."""
        hills = artwork.smooth_noise(self.width, self.height, 150 * self._scale, rng)
        cover = 0.5 + 0.5 * np.tanh(2.5 * (hills - np.median(hills) - 0.2))
        light = np.rint(256 * (1 - depth * cover)).astype(np.uint16)
        return np.hstack([light, light[:, ::-1], light])[..., None].repeat(3, axis=2)


def _line_up(
    sprites: list[list[Image.Image]], lanes: tuple[tuple[int, int], ...], rng: np.random.Generator
) -> Iterator[_Mover]:
    """Deal movers out to the lanes, spaced so that none runs into the next."""
    for lane, (ground, speed) in enumerate(lanes):
        queue = sprites[lane :: len(lanes)]
        for place, poses in enumerate(queue):
            facing = poses if speed > 0 else [ImageOps.mirror(pose) for pose in poses]
            slack = rng.uniform(0, 0.1) if lane or place else 0
            yield _Mover(facing, ground, speed, (place + slack) / len(queue))
