"""Decides which moving regions count: those large enough, in the watched part of the picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dctbg.events._overlap import parts_within
from dctbg.events.event import Rectangle
from dctbg.events.images import read_mask
from dctbg.events.settings import Settings, Zone

if TYPE_CHECKING:
    from PIL.Image import Image

    from dctbg.detect import Detection

Blocks = NDArray[np.bool_]


class WatchedArea:
    """The zones, exclusions and mask of `settings`, laid over the 8x8 blocks of the current frame size."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._mask = read_mask(settings.mask) if settings.mask else None
        self._least_area = 0.0
        self._zones: list[tuple[str, Blocks]] = []
        self.blocks: Blocks | None = None
        """Which blocks are watched; None if all are."""

    def resize(self, size: tuple[int, int]) -> None:
        settings = self._settings
        self._least_area = settings.min_size * size[0] * size[1]
        if not (settings.zones or settings.exclude or self._mask):
            return
        allowed = np.ones((-(-size[1] // 8), -(-size[0] // 8)), np.bool_)
        if self._mask:
            allowed &= _covered(self._mask.resize(size))
        for zone in settings.exclude:
            allowed &= ~_covered(_drawn(zone, size))
        self._zones = [(zone.name, allowed & _covered(_drawn(zone, size))) for zone in settings.zones]
        self.blocks = np.logical_or.reduce([blocks for _, blocks in self._zones]) if self._zones else allowed

    def blind_parts(self) -> list[str]:
        """The zones, or else the picture, of which nothing is left to watch."""
        if self._zones:
            return [f"the zone {name!r}" for name, blocks in self._zones if not blocks.any()]
        return ["the picture"] if self.blocks is not None and not self.blocks.any() else []

    def select(self, found: Detection) -> tuple[Sequence[Rectangle], Sequence[str]]:
        """The boxes of the moving regions that count, cut to the watched part, and the zones they touch."""
        boxes, least = found.moving_boxes, self._least_area
        if not boxes:
            return (), ()
        if self.blocks is None:
            return [box for box in boxes if box[2] * box[3] >= least], ()
        moving = found.moving
        parts = parts_within(self.blocks, moving, boxes, least)
        return parts, [name for name, zone in self._zones if parts and parts_within(zone, moving, parts, 0)]


def _drawn(zone: Zone, size: tuple[int, int]) -> Image:
    from PIL import Image, ImageDraw

    picture = Image.new("L", size)
    ImageDraw.Draw(picture).polygon([(x * (size[0] - 1), y * (size[1] - 1)) for x, y in zone.corners], 255)
    return picture


def _covered(picture: Image) -> Blocks:
    """The blocks that are at least half white. A shape too thin for that gets the blocks that it touches."""
    cover = np.asarray(picture.reduce(8))
    return cover >= (128 if cover.max() >= 128 else 1)
