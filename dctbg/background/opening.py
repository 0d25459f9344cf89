"""A cheap background from a recording's first seconds, for a detector to start from."""

import os
from collections.abc import Iterator

from dctbg import sources
from dctbg.background.estimate import solve
from dctbg.background.sample import Name, Sample, is_whole, thin
from dctbg.errors import JpegError, SourceError
from dctbg.jpeg import DCTImage, read_header
from dctbg.sources import Source

SECONDS = 30
MOST_BYTES = 48 << 20
MOST_TRANSCODED = 0.12  # of the file: such frames cost as much to pass over as to scan

FEWEST_FRAMES, MOST_FRAMES = 4, 20
# A frame costs about five detections. We take this many pixels, and this share of the recording's frames.
FREE_PIXELS, FRAME_SHARE = 1 << 20, 1 / 50

MOST_CELLS, MOST_CLUSTERS = 400, 5
FIRST_WEIGHT = 50  # the mean of rippling water is smooth, and the first frames would all differ from it
LEAST_IN_FIRST = 0.1  # of the background must be in view in the first frame


def opening_background(source: Name | Source) -> DCTImage | None:
    """The empty scene at the start of a file or folder, in its first whole frame's size and exposure.

    The work is kept to a small share of detecting on every frame. None if that allows too few frames, if
    the source cannot be read twice, or if its opening is damaged or is not of one scene.
    """
    if isinstance(source, str | os.PathLike):
        with sources.open(source) as opened:
            return opening_background(opened)
    if not source.replayable:
        return None
    try:
        jpegs = _spaced_frames(source)
        if len(jpegs) < FEWEST_FRAMES:
            return None
        sample = Sample(jpegs, most_cells=MOST_CELLS)
    except (SourceError, ValueError):  # whoever reads the whole source reports this
        return None
    if len(sample) < FEWEST_FRAMES:
        return None
    blend = solve(sample, MOST_CLUSTERS, with_mosaic=False)
    if blend.coverage(0) < LEAST_IN_FIRST:  # the lights or the camera changed soon after the start
        return None
    blend.favour(0, FIRST_WEIGHT)
    return blend.mean(sample.images(), blend.gains[0])


def _spaced_frames(source: Source) -> list[bytes]:
    """As many frames as the recording's length pays for, evenly spaced over its opening."""
    read, share = 0, 1.0

    def opening() -> Iterator[bytes]:
        nonlocal read, share
        size, began = 0, False
        for frame in source:
            read, size, share = read + 1, size + len(frame.data), source.progress or 1.0
            began = began or is_whole(frame.data)  # the first whole frame sets the detector's size
            if began:
                yield frame.data
            if frame.time >= SECONDS or size > MOST_BYTES or (source.transcoded and share > MOST_TRANSCODED):
                break

    jpegs = thin(opening(), 2 * MOST_FRAMES)
    pixels = max(map(_pixels, jpegs[:FEWEST_FRAMES]), default=0) or FREE_PIXELS
    return thin(jpegs, min(MOST_FRAMES, int(FREE_PIXELS / pixels + FRAME_SHARE * read / share)))


def _pixels(data: bytes) -> int:
    try:
        header = read_header(data)
    except JpegError:
        return 0
    return header.width * header.height
