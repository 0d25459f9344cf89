"""Working out which blocks of a damaged scan can be trusted."""

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, int]


def mask_blocks(ranges: list[tuple[int, int]], mcus: Shape, mcu: Shape, plane: Shape) -> NDArray[np.bool_]:
    """The blocks in (start, stop) ranges of MCUs, given the shapes of the scan, an MCU and the plane."""
    chosen = np.zeros(mcus, bool)
    for start, stop in ranges:
        chosen.reshape(-1)[start:stop] = True
    return chosen.repeat(mcu[0], 0).repeat(mcu[1], 1)[: plane[0], : plane[1]]


def place_pieces(numbers: bytes, intervals: int) -> list[tuple[int, int]]:
    """The (piece, interval) pairs that are certain, given the numbers of the markers between the pieces.

    Markers count only to 8, so after a fault the count is trusted only if it comes out even at the end.
    A piece needs the right marker on both sides: data may have gone with a lost one.
    """
    placed = []
    before_fault = None
    interval, starts_right = 0, True
    for piece, number in enumerate(numbers):
        if interval >= intervals - 1:  # all that follows is surplus
            break
        ends_right = number == interval % 8
        if starts_right and ends_right:
            placed.append((piece, interval))
        if not ends_right and before_fault is None:
            before_fault = len(placed)

        following = numbers[piece + 1] if piece + 1 < len(numbers) else None
        if ends_right:
            interval, starts_right = interval + 1, True
        elif following == interval % 8:  # one marker too many
            starts_right = False
        elif following == (interval + 1) % 8:  # a wrong number
            interval, starts_right = interval + 1, False
        else:  # markers were lost
            interval, starts_right = interval + 1 + (number - interval) % 8, following is not None
    else:
        piece = len(numbers)
    if starts_right and interval < intervals:
        placed.append((piece, interval))
    return placed if interval == intervals - 1 else placed[:before_fault]
