"""The street and its vehicles and walkers, drawn with Pillow on a stage 360 units high."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

STAGE_HEIGHT = 360
POSES = 8

Color = tuple[int, ...]

WALLS = (176, 98, 76), (222, 200, 160), (134, 160, 168), (204, 150, 96), (164, 172, 138), (214, 208, 198)
PAINTS = (200, 44, 40), (36, 98, 184), (240, 184, 36), (232, 234, 236), (28, 138, 116), (232, 112, 36)
SKINS = (236, 192, 160), (196, 140, 100), (124, 84, 60)
GLASS, WHITE, DARK, SHADOW = (58, 82, 104), (232, 230, 220), (32, 34, 40), (0, 0, 0, 64)


class Canvas:
    """Shapes in stage units, drawn large and then reduced so that their edges are smooth."""

    def __init__(self, width: float, height: float, scale: float) -> None:
        self.oversampling = max(1, round(3 / max(scale, 0.5)))
        self.zoom = scale * self.oversampling
        size = [max(1, round(side * scale)) * self.oversampling for side in (width, height)]
        self.image = Image.new("RGBA", (size[0], size[1]))
        self.draw = ImageDraw.Draw(self.image)

    def box(self, x: float, y: float, width: float, height: float, color: Color, radius: float = 0) -> None:
        corners = self._zoomed([x, y, x + width, y + height])
        self.draw.rounded_rectangle(corners, int(radius * self.zoom), color)

    def disc(self, x: float, y: float, radius: float, color: Color, squash: float = 1) -> None:
        corners = self._zoomed([x - radius, y - radius * squash, x + radius, y + radius * squash])
        self.draw.ellipse(corners, color)

    def polygon(self, points: Sequence[float], color: Color) -> None:
        self.draw.polygon(self._zoomed(points), color)

    def line(self, points: Sequence[float], width: float, color: Color) -> None:
        self.draw.line(self._zoomed(points), color, max(1, round(width * self.zoom)), "curve")

    def finish(self) -> Image.Image:
        return self.image.reduce(self.oversampling)

    def _zoomed(self, values: Sequence[float]) -> list[int]:
        return [round(value * self.zoom) for value in values]


def street(width: int, height: int, rng: Generator) -> Image.Image:
    """Houses, a road between two pavements, and a lawn."""
    scale = height / STAGE_HEIGHT
    length = width / scale
    canvas = Canvas(length, STAGE_HEIGHT, scale)
    x = -rng.uniform(0, 40)
    for number in range(int(length / 90) + 2):
        x += _house(canvas, x, _tint(WALLS[number % len(WALLS)], rng.uniform(0.92, 1.05)), rng)
    canvas.box(0, 312, length, 48, (104, 142, 72))
    _pavement(canvas, 116, length, rng)
    _road(canvas, length)
    _pavement(canvas, 280, length, rng)
    for x in np.arange(50, length, 178):
        canvas.disc(x + 4, 126, 20, (150, 146, 138), squash=0.2)
        canvas.line([x, 126, x, 80], 4, (84, 62, 46))
        _foliage(canvas, x, 66, 27, rng)
    for x in np.arange(10, length, 44):
        _foliage(canvas, x + rng.uniform(-12, 12), rng.uniform(346, 362), rng.uniform(12, 22), rng)
    grain = sum(smooth_noise(width, height, cell * scale, rng) for cell in (1.5, 4, 40))
    pixels = np.asarray(canvas.finish())[..., :3] * (1 + 0.025 * np.asarray(grain))[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def vehicle(number: int, scale: float) -> Image.Image:
    """A car or a van, facing right."""
    paint = PAINTS[number % len(PAINTS)]
    canvas = Canvas(104, 50, scale)
    canvas.disc(52, 45, 51, SHADOW, squash=0.09)
    if number % 3 == 2:
        canvas.box(3, 1, 68, 34, paint, 4)
        canvas.polygon([68, 7, 83, 7, 94, 24, 68, 24], paint)
        canvas.polygon([72, 10, 82, 10, 90, 23, 72, 23], GLASS)
        canvas.box(10, 8, 52, 11, WHITE, 3)
    else:
        canvas.polygon([10, 24, 22, 9, 30, 7, 60, 7, 66, 9, 81, 24], _tint(paint, 1.08))
        canvas.polygon([17, 22, 26, 11, 43, 10, 43, 22], GLASS)
        canvas.polygon([47, 22, 47, 10, 63, 11, 74, 22], GLASS)
    canvas.box(3, 23, 98, 18, paint, 6)
    canvas.box(3, 35, 98, 6, _tint(paint, 0.62), 2)
    for x in (45, 71):
        canvas.line([x, 24, x, 35], 0.7, _tint(paint, 0.6))
        canvas.box(x - 8, 26, 5, 1.2, _tint(paint, 0.5))
    canvas.box(95, 26, 5, 4, (255, 244, 190), 2)
    canvas.box(3, 26, 3, 5, (140, 20, 20), 1)
    for x in (23, 80):
        for radius, color in (8.5, DARK), (4.6, (190, 194, 200)), (1.5, DARK):
            canvas.disc(x, 39, radius, color)
    return canvas.finish()


def walker(number: int, pose: int, scale: float) -> Image.Image:
    """A person facing right, at one of the POSES of a stride."""
    coat, skin = PAINTS[(number + 1) % len(PAINTS)], SKINS[number % len(SKINS)]
    swing = 7 * np.sin(2 * np.pi * pose / POSES)
    canvas = Canvas(26, 50, scale)
    canvas.disc(13, 47, 11, SHADOW, squash=0.2)
    canvas.line([13, 14, 13 + swing, 27], 3, _tint(coat, 0.6))
    for step, trousers in (-swing, DARK), (swing, (48, 58, 88)):
        canvas.line([13, 27, 14.5 + step / 2, 37, 13 + step, 46], 4.6, trousers)
        canvas.box(10.5 + step, 45, 7, 2.5, DARK, 1)
    canvas.box(7.5, 10.5, 11, 19, coat, 4)
    canvas.line([13, 14, 12.5 - swing / 2, 21, 13 - swing, 27], 3, _tint(coat, 0.78))
    canvas.disc(13, 5, 4.8, (58, 40, 30))
    canvas.disc(14.2, 6.6, 3.8, skin)
    return canvas.finish()


def smooth_noise(width: int, height: int, cell: float, rng: Generator) -> NDArray[np.float32]:
    """Random hills of about unit height, `cell` pixels across."""
    shape = [int(side / max(cell, 1)) + 2 for side in (height, width)]
    coarse = Image.fromarray(rng.standard_normal(shape, np.float32))
    return np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))


def _house(canvas: Canvas, x: float, wall: Color, rng: Generator) -> float:
    bays, awning = int(rng.integers(3, 5)), _tint(PAINTS[rng.integers(len(PAINTS))], 0.8)
    width = 30 * bays + 10
    canvas.box(x, 0, width, 116, wall)
    for y in range(0, 116, 4):
        canvas.line([x, y, x + width, y], 0.5, _tint(wall, 0.9))
    canvas.box(x, 0, 1.5, 116, _tint(wall, 0.6))
    canvas.box(x, 110, width, 6, _tint(wall, 0.7))
    for left in x + 11 + 30 * np.arange(bays):
        for top in (-4, 32):
            canvas.box(left, top, 18, 25, WHITE)
            for pane in (1.5, 9.7):
                canvas.box(left + pane, top + 1.5, 6.6, 22, _tint(GLASS, rng.uniform(0.8, 1.6)))
            canvas.box(left - 2, top + 25, 22, 2, _tint(wall, 0.62))
    canvas.box(x + 10, 76, width - 46, 31, WHITE)
    for left in x + 11.5 + 27 * np.arange(bays - 1):
        canvas.box(left, 78, min(25.5, x + width - 37.5 - left), 27.5, _tint(GLASS, rng.uniform(0.9, 1.4)))
    canvas.box(x + width - 28, 76, 18, 40, _tint(awning, 0.6))
    canvas.box(x + width - 24.5, 80, 11, 15, _tint(GLASS, 1.5))
    for stripe in range((width - 40) // 7):
        canvas.box(x + 7 + 7 * stripe, 70, 7, 13, WHITE if stripe % 2 else awning, 2)
    return width


def _pavement(canvas: Canvas, top: float, length: float, rng: Generator) -> None:
    canvas.box(0, top, length, 42, (150, 146, 138))
    for row in range(4):
        for x in np.arange(-11 * (row % 2), length, 22):
            canvas.box(x, top + 10 * row, 21, 9, _tint((190, 184, 172), rng.uniform(0.95, 1.04)))


def _road(canvas: Canvas, length: float) -> None:
    canvas.box(0, 158, length, 122, (98, 101, 108))
    canvas.box(0, 157, length, 3, (70, 72, 76))
    for y in (165, 273):
        canvas.line([0, y, length, y], 1.5, (206, 184, 104))
    crossing = 0.72 * length
    for x in np.arange(6, length, 52):
        if not crossing - 36 < x < crossing + 62:
            canvas.box(x, 217, 28, 2.5, _tint(WHITE, 0.93))
    for y in range(171, 268, 15):
        canvas.box(crossing, y, 54, 7.5, _tint(WHITE, 0.9))
    canvas.disc(0.3 * length, 246, 11, (72, 74, 80), squash=0.4)


def _foliage(canvas: Canvas, x: float, y: float, radius: float, rng: Generator) -> None:
    canvas.disc(x, y, radius * 0.9, (44, 84, 48))
    for turn, reach, light in rng.random((110, 3)):
        dx, dy = np.sqrt(reach) * np.cos(2 * np.pi * turn), np.sqrt(reach) * np.sin(2 * np.pi * turn)
        green = _tint((72, 122, 58), 0.8 + 0.4 * light - 0.2 * (dx + dy))
        canvas.disc(x + dx * radius, y + dy * radius, radius / 6, green)


def _tint(color: Color, gain: float) -> Color:
    return tuple(min(255, int(channel * gain)) for channel in color)
