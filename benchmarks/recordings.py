"""The same frames as each kind of recording."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av

import dctbg

FPS = 25


def record(folder: Path, kind: str, jpegs: Sequence[bytes]) -> Path:
    """`kind` is "mjpeg", "folder", "avi", "mkv" or "mov", which keep the JPEG bytes, or "mp4" for H.264."""
    path = folder / f"street.{kind}"
    if kind == "mjpeg":
        with path.open("wb") as file:
            file.writelines(jpegs)
    elif kind == "folder":
        path.mkdir()
        for index, jpeg in enumerate(jpegs):
            (path / f"{index}.jpg").write_bytes(jpeg)
    else:
        (_encode if kind == "mp4" else _mux)(path, jpegs)
    return path


def _mux(path: Path, jpegs: Sequence[bytes]) -> None:
    image = dctbg.read_dct(jpegs[0])
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "mjpeg", FPS, width=image.width, height=image.height, pix_fmt="yuvj420p"
        )
        for index, jpeg in enumerate(jpegs):
            packet = av.Packet(jpeg)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, FPS), True
            packet.pts = packet.dts = index
            container.mux(packet)


def _encode(path: Path, jpegs: Sequence[bytes]) -> None:
    image, decoder = dctbg.read_dct(jpegs[0]), av.CodecContext.create("mjpeg", "r")
    with av.open(path, "w") as container:
        options = {"preset": "ultrafast", "g": str(2 * FPS)}
        stream = container.add_stream("h264", FPS, options, width=image.width, height=image.height)
        for jpeg in jpegs:
            container.mux(stream.encode(decoder.decode(av.Packet(jpeg))[0]))
        container.mux(stream.encode())
