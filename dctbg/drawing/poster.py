"""The demo's picture: one frame with its outlines, the stages behind them, and a timeline of the events."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from dctbg.detect import Detection
from dctbg.drawing import layers
from dctbg.events.event import Event
from dctbg.frame import Frame

GUTTER, TIMELINE_HEIGHT = 6, 76
PAPER, BAND, TEXT, FAINT = (20, 22, 28), (50, 56, 68), (236, 238, 242), (150, 156, 168)


def poster(frame: Frame, found: Detection, events: Sequence[Event], activity: Sequence[int]) -> Image.Image:
    """`found` is the detection of `frame`, with its mask; `activity` is the motion in each frame."""
    width, height = found.size
    small = (width - GUTTER) // 2, (height - GUTTER) // 2
    scene = Image.fromarray(layers.outlined(frame.data, found.mask))
    blocks = Image.fromarray(np.rint(255 * found.probability).astype(np.uint8))
    evidence = ImageOps.colorize(blocks, black=(26, 22, 58), mid=(200, 50, 120), white=(255, 235, 150))
    right = width + GUTTER
    panels = [
        (scene, (0, 0), "Traffic is outlined; drifting cloud shadows are ignored"),
        (evidence.resize(small, Image.Resampling.NEAREST), (right, 0), "Evidence from the DCT blocks"),
        (Image.fromarray(found.mask).resize(small), (right, height - small[1]), "Pixel mask"),
    ]

    sheet = Image.new("RGB", (right + small[0], height + TIMELINE_HEIGHT), PAPER)
    draw = ImageDraw.Draw(sheet, "RGBA")
    for panel, (x, y), caption in panels:
        sheet.paste(panel, (x, y))
        _caption(draw, x + 14, y + 12, caption)
    sheet.paste(_timeline(sheet.width, frame, events, activity), (0, height))
    return sheet


def _timeline(width: int, shown: Frame, events: Sequence[Event], activity: Sequence[int]) -> Image.Image:
    strip = Image.new("RGB", (width, TIMELINE_HEIGHT), PAPER)
    draw, font = ImageDraw.Draw(strip), ImageFont.load_default(14)
    top, bottom = GUTTER, TIMELINE_HEIGHT - GUTTER
    places = np.linspace(GUTTER, width - GUTTER, len(activity)).tolist()
    for event in events:
        draw.rectangle((places[event.start_frame], top, places[event.end_frame], bottom), BAND)
        label = f"Event {event.number}: {event.start:.1f} to {event.end:.1f} s"
        draw.text((places[event.start_frame] + 6, top + 3), label, TEXT, font)
    heights = bottom - (bottom - top - 24) * np.divide(activity, max(*activity, 1))
    outline = [(places[0], bottom), *zip(places, heights.tolist(), strict=True), (places[-1], bottom)]
    draw.polygon(outline, layers.OUTLINE_COLOUR)
    draw.line((places[shown.index], top + 20, places[shown.index], bottom), layers.BOX_COLOUR, 2)
    draw.text((GUTTER + 2, top + 3), "Motion", FAINT, font)
    return strip


def _caption(draw: ImageDraw.ImageDraw, x: int, y: int, text: str) -> None:
    font = ImageFont.load_default(15)
    left, _, right, _ = draw.textbbox((x, y), text, font)
    draw.rounded_rectangle((left - 7, y - 4, right + 7, y + 22), 5, (*PAPER, 215))
    draw.text((x, y), text, TEXT, font)
