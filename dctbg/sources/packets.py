"""From PyAV's packets to JPEG bytes."""

from typing import Any, cast

import av
from av.video.reformatter import VideoReformatter

from dctbg.sources._splitter import Splitter
from dctbg.sources.mjpeg import FRAME_HEADER
from dctbg.sources.pictures import encode

Picture = bytes | av.VideoFrame
"""A JPEG frame, or the pixels of another codec's frame."""

ENOUGH_LONE_PICTURES = 25
"""After so many packets in a row with no second field, the search for one is spared."""


def is_jpeg(stream: av.VideoStream, first_packet: bytes = b"") -> bool:
    """A recorder may name no codec, or the wrong one, so the first packet has a say."""
    if first_packet.startswith(b"\xff\xd8\xff") and FRAME_HEADER.search(first_packet):
        return True
    return stream.codec_context is not None and stream.codec_context.name == "mjpeg"


def pictures_in(packet: "av.Packet[Any]", jpeg: bool) -> list[tuple[int | None, Picture]]:
    """The pictures that a packet completes, with their timestamps. A damaged one is empty."""
    if jpeg:
        data, stamp = bytes(packet), packet.pts
        return [(packet.dts if stamp is None else stamp, data)] if data else []  # empty: a dropped frame
    try:
        decoded = packet.decode()
    except av.InvalidDataError:
        return [(None, b"")]
    return [(picture.pts, b"" if picture.is_corrupt else picture) for picture in decoded]


class JpegMaker:
    """Turns the pictures of one stream into one JPEG each."""

    def __init__(self, max_bytes: int) -> None:
        self._splitter = Splitter(max_bytes)
        self._lone_pictures = 0
        self._reformatter = VideoReformatter()

    def jpeg(self, picture: Picture) -> bytes:
        if not isinstance(picture, bytes):
            return self._encode(picture)
        if self._lone_pictures < ENOUGH_LONE_PICTURES:
            fields = self._splitter.feed(picture) + self._splitter.finish()
            if len(fields) > 1 or (fields and not picture.startswith(fields[0])):  # or bytes before its SOI
                self._lone_pictures = 0
                return fields[0]
            self._lone_pictures += 1
        return picture

    def _encode(self, picture: av.VideoFrame) -> bytes:
        """Through Pillow, whose encoder is so much faster than FFmpeg's that the detour through RGB pays."""
        from PIL import Image

        plane = self._reformatter.reformat(picture, format="rgba").planes[0]
        size = picture.width, picture.height
        return encode(Image.frombuffer("RGBX", size, cast(bytes, plane), "raw", "RGBX", plane.line_size, 1))
