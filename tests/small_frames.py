"""Small frames that differ from each other, and containers that hold them."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
from PIL import Image

SIZE = WIDTH, HEIGHT = 64, 48


def noise_jpeg(seed, size=SIZE, **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", **options)
    return file.getvalue()


def pixels_of(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)))


def with_segment(jpeg, code, payload):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, code, len(payload) + 2) + payload + jpeg[2:]


def write_container(path, jpegs, ticks=None, sound=None, rate=10):
    """Store the frames as they are, at `ticks` of 1 / `rate` seconds, with `sound` after each."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("mjpeg", rate=rate, width=WIDTH, height=HEIGHT, pix_fmt="yuvj420p")
        audio = container.add_stream("pcm_u8", rate=8000, layout="mono") if sound else None
        for index, jpeg in enumerate(jpegs):
            _mux(container, video, jpeg, ticks[index] if ticks else index, rate)
            if audio:
                _mux(container, audio, sound, index * len(sound), 8000)
    return path


def write_greys(path, codec, count):
    """Frame n is flat, with the grey level 2n."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=10, width=WIDTH, height=HEIGHT, options={"g": "10", "qmax": "4"})
        for index in range(count):
            file.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((HEIGHT, WIDTH, 3), 2 * index, np.uint8)))
            )
        file.mux(stream.encode())
    return path


def _mux(container, stream, data, tick, rate):
    packet = av.Packet(data)
    packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, rate), True
    packet.pts = packet.dts = tick
    container.mux(packet)


JPEGS = [noise_jpeg(seed) for seed in range(12)]
