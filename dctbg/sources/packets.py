"""From PyAV's packets to JPEG bytes."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.video.reformatter import VideoReformatter

from dctbg.sources._splitter import Splitter

Picture = bytes | av.VideoFrame
"""A JPEG frame, or the pixels of another codec's frame."""

QUANTISER = "2"
"""FFmpeg's scale, from 1 to 31. This is about JPEG quality 93."""


def is_jpeg(stream: av.VideoStream) -> bool:
    return bool(stream.codec_context.name == "mjpeg")


def pictures_in(packet: "av.Packet[Any]", jpeg: bool) -> Iterator[tuple[int | None, Picture]]:
    """The pictures that a packet completes, with their timestamps. A damaged one is empty."""
    if jpeg:
        if packet.size:  # an empty packet stands for a dropped frame
            yield packet.pts if packet.pts is not None else packet.dts, bytes(packet)
        return
    try:
        decoded = packet.decode()
    except av.InvalidDataError:
        yield None, b""
        return
    for picture in decoded:
        yield picture.pts, b"" if picture.is_corrupt else picture


class JpegMaker:
    """Turns the pictures of one stream into one JPEG each."""

    def __init__(self, max_bytes: int) -> None:
        self._splitter = Splitter(max_bytes)
        self._reformatter = VideoReformatter()
        self._encoder: av.VideoCodecContext | None = None

    def __call__(self, picture: Picture) -> bytes:
        if not isinstance(picture, bytes):
            return self._encode(picture)
        fields = self._splitter.feed(picture) + self._splitter.finish()
        return fields[0] if len(fields) > 1 else picture

    def _encode(self, picture: av.VideoFrame) -> bytes:
        encoder = self._encoder
        if encoder is None or (encoder.width, encoder.height) != (picture.width, picture.height):
            encoder = self._encoder = av.CodecContext.create("mjpeg", "w")
            encoder.width, encoder.height, encoder.pix_fmt = picture.width, picture.height, "yuvj420p"
            encoder.time_base, encoder.thread_count = Fraction(1, 25), 1
            encoder.options = {"qmin": QUANTISER, "qmax": QUANTISER, "huffman": "default"}
        picture = self._reformatter.reformat(picture, format="yuvj420p")
        picture.pts = None
        return bytes(encoder.encode(picture)[0])
