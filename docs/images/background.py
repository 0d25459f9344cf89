"""Draws background.jpg: a frame of a generated street, the median of its frames, and the recovered scene."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import dctbg
from dctbg.bench.scene import Scene

WIDTH, HEIGHT, GAP, CAPTION = 480, 360, 8, 30
FRAMES, STANDSTILL = 100, 240

scene = Scene(WIDTH, HEIGHT, vehicles=5, walkers=12, clouds=0)
# All traffic stops half way, and stands for 70% of the recording.
moments = [*range(FRAMES // 2), *[FRAMES // 2] * STANDSTILL, *range(FRAMES // 2, FRAMES)]
frames = [scene.pixels(2 * moment) for moment in moments]

panels = {
    "One frame": frames[20],
    "Temporal median": np.median(frames, axis=0).astype(np.uint8),
    "dctbg background": dctbg.estimate_background(map(dctbg.DCTImage.from_pixels, frames)).to_rgb(),
}
sheet = Image.new("RGB", (len(panels) * (WIDTH + GAP) - GAP, HEIGHT + CAPTION), "white")
for number, (caption, pixels) in enumerate(panels.items()):
    left = number * (WIDTH + GAP)
    sheet.paste(Image.fromarray(pixels), (left, CAPTION))
    ImageDraw.Draw(sheet).text((left + 4, 4), caption, "black", ImageFont.load_default(18))
sheet.save(Path(__file__).with_suffix(".jpg"), quality=85)
