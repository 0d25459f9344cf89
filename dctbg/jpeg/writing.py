"""A DCTImage as a sequential JPEG file (T.81, annex B), coded with the standard Huffman tables."""

import struct
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dctbg.errors import JpegError
from dctbg.jpeg._encoder import encode_scan
from dctbg.jpeg.annex_k import HUFFMAN_TABLES
from dctbg.jpeg.zigzag import ZIGZAG

if TYPE_CHECKING:
    from dctbg.jpeg.image import DCTImage

SOI, EOI = b"\xff\xd8", b"\xff\xd9"
SOF0, SOF1, DHT, SOS, DQT = 0xC0, 0xC1, 0xC4, 0xDA, 0xDB
APP0, APP2, APP14, APP15, COM = 0xE0, 0xE2, 0xEE, 0xEF, 0xFE

MAX_SIDE = 65535
MAX_PAYLOAD = 65533
MAX_MCU_BLOCKS = 10
TABLE_SLOTS = 4
ADOBE_TRANSFORMS = {"RGB": 0, "CMYK": 0, "YCbCr": 1, "YCCK": 2}


def encode(image: "DCTImage") -> bytes:
    if max(image.width, image.height) > MAX_SIDE:
        raise JpegError(f"JPEG cannot hold {image.width}x{image.height} pixels: a side is at most {MAX_SIDE}")
    if max(image.quant_tbl_no) >= TABLE_SLOTS:
        raise JpegError(f"JPEG numbers its quantisation tables from 0 to 3, not {image.quant_tbl_no}")
    numbers = range(len(image.planes))
    interleaved = sum(h * v for h, v in image.sampling) <= MAX_MCU_BLOCKS
    scans = [numbers] if interleaved else [[number] for number in numbers]
    pieces = [SOI, *_metadata(image), *_tables_and_frame(image)]
    for scan in scans:
        pieces += _scan(image, list(scan))
    return b"".join([*pieces, EOI])


def _metadata(image: "DCTImage") -> Iterator[bytes]:
    # A multi-picture index points at further pictures behind the first, which a DCTImage does not hold.
    markers = [marker for marker in image.markers if not _is(marker, APP2, b"MPF\0")]
    if _misstates_colors(markers, image.color_space):
        markers = [m for m in markers if not _is(m, APP0, b"JFIF\0") and not _is(m, APP14, b"Adobe")]
        markers.append((APP14, b"Adobe\0d\0\0\0\0" + bytes([ADOBE_TRANSFORMS[image.color_space]])))
    for code, payload in markers:
        if not (APP0 <= code <= APP15 or code == COM):
            raise JpegError(f"a marker must be APP0 to APP15 (0xE0 to 0xEF) or COM (0xFE), not 0x{code:02X}")
        if len(payload) > MAX_PAYLOAD:
            raise JpegError(f"JPEG cannot hold a marker of {len(payload)} bytes: the most is {MAX_PAYLOAD}")
        yield _segment(code, payload)


def _misstates_colors(markers: list[tuple[int, bytes]], color_space: str) -> bool:
    """Whether libjpeg would take a picture with these markers to be in another colour space."""
    transforms = [marker[1][11] for marker in markers if _is(marker, APP14, b"Adobe") and len(marker[1]) > 11]
    if color_space in ("CMYK", "YCCK"):
        return any(transforms[-1:]) != (color_space == "YCCK")
    if any(_is(marker, APP0, b"JFIF\0") for marker in markers) or any(transforms[-1:]):
        return color_space == "RGB"
    return bool(transforms) and color_space == "YCbCr"


def _is(marker: tuple[int, bytes], code: int, signature: bytes) -> bool:
    return marker[0] == code and marker[1].startswith(signature)


def _tables_and_frame(image: "DCTImage") -> Iterator[bytes]:
    baseline = True
    for slot in sorted(set(image.quant_tbl_no)):
        steps = image.qt[slot].ravel()[ZIGZAG]
        wide = bool(steps.max() > 255)
        baseline &= not wide
        yield _segment(DQT, bytes([wide << 4 | slot]) + steps.astype(">u2" if wide else "u1").tobytes())
    frame = struct.pack(">BHHB", 8, image.height, image.width, len(image.planes))
    for number, ((h, v), slot) in enumerate(zip(image.sampling, image.quant_tbl_no, strict=True)):
        frame += bytes([_identifier(image, number), h << 4 | v, slot])
    yield _segment(SOF0 if baseline else SOF1, frame)
    slots = {_huffman_slot(image, number) for number in range(len(image.planes))}
    for name, table in HUFFMAN_TABLES.items():
        if name & 15 in slots:
            yield _segment(DHT, bytes([name]) + table)


def _scan(image: "DCTImage", numbers: list[int]) -> Iterable[bytes]:
    header, components = bytes([len(numbers)]), []
    for number in numbers:
        slot = _huffman_slot(image, number)
        header += bytes([_identifier(image, number), slot << 4 | slot])
        h, v = image.sampling[number] if len(numbers) > 1 else (1, 1)  # alone, it has one block an MCU
        components.append((image.planes[number], h, v, _codes(slot)))
    blocks, h, v, _ = components[0]
    mcu_rows, mcu_cols = -(-blocks.shape[0] // v), -(-blocks.shape[1] // h)
    return _segment(SOS, header + bytes([0, 63, 0])), encode_scan(components, mcu_rows, mcu_cols)


def _identifier(image: "DCTImage", number: int) -> int:
    return b"RGB"[number] if image.color_space == "RGB" else number + 1


def _huffman_slot(image: "DCTImage", number: int) -> int:
    """1 for chroma, and 0 for all else."""
    return int(image.color_space in ("YCbCr", "YCCK") and number in (1, 2))


@cache
def _codes(slot: int) -> NDArray[np.uint32]:
    """For each DC symbol and then each AC symbol, its code << 8 | its length (T.81, annex C)."""
    codes = np.zeros((2, 256), np.uint32)
    for kind in (0, 1):
        table = HUFFMAN_TABLES[kind << 4 | slot]
        symbols, code = iter(table[16:]), 0
        for length, count in enumerate(table[:16], 1):
            for _ in range(count):
                codes[kind, next(symbols)] = code << 8 | length
                code += 1
            code <<= 1
    return codes.ravel()


def _segment(code: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, code, len(payload) + 2) + payload
