"""Codes pictures as a video that ordinary players show."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from dctbg.files import atomic_write

_BITS_A_PIXEL = 0.4

Pictures = Iterable[tuple[float, NDArray[np.uint8]]]
"""Each with its time, as RGB."""


def write_video(path: Path, pictures: Pictures, fps: float, container_format: str) -> None:
    """Write them in the container's usual codec, all at the size of the first."""
    try:
        with atomic_write(path) as file, av.open(file, "w", format=container_format) as container:
            _encode(container, pictures, fps)
    except av.FFmpegError as error:
        # After a failed write, closing fails too, and hides the cause.
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        raise OSError(f"{path}: cannot write the video: {cause.strerror}") from None


def _encode(container: OutputContainer, pictures: Pictures, fps: float) -> None:
    rate = max(Fraction(fps).limit_denominator(1001), Fraction(1, 1000))
    tick = 1 / rate if container.format.name == "avi" else Fraction(1, 1000)  # AVI has one fixed rate
    stream: av.VideoStream | None = None
    last_tick = -1
    for time, picture in pictures:
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(picture), "rgb24")
        if stream is None:
            codec = container.default_video_codec
            stream = cast(av.VideoStream, container.add_stream(codec, rate, {"preset": "ultrafast"}))
            stream.height, stream.width = (side + side % 2 for side in picture.shape[:2])  # for 4:2:0
            stream.bit_rate = round(_BITS_A_PIXEL * stream.width * stream.height * max(fps, 5))
            stream.time_base = stream.codec_context.time_base = tick
        last_tick = max(round(time / tick), last_tick + 1)
        frame.pts, frame.time_base = last_tick, tick
        container.mux(stream.encode(frame))
    if stream:
        container.mux(stream.encode(None))
