"""JPEG files made to order: by Pillow, by a slow encoder for what Pillow cannot write, and by surgery."""

import io
import re
import struct
from unittest import mock

import numpy as np
from PIL import Image, ImageFile
from recorded import from_x86

from dctbg.jpeg.annex_k import AC_LUMA, DC_LUMA
from dctbg.jpeg.zigzag import ZIGZAG

SOI, EOI = b"\xff\xd8", b"\xff\xd9"
SOF0, SOF2, DHT, SOS, DQT, DNL, DRI = 0xC0, 0xC2, 0xC4, 0xDA, 0xDB, 0xDC, 0xDD
APP0, APP1, COM = 0xE0, 0xE1, 0xFE
KINDS = ("scene", "noise", "flat", "periodic", "half flat")


def pixels(kind, width, height, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.integers(0, 256, (height, width, 3), np.uint8)
    if kind == "scene":
        coarse = Image.fromarray(noise[: height // 12 + 1, : width // 12 + 1])
        smooth = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
        return np.uint8(0.95 * smooth + 0.05 * noise)
    if kind == "periodic":
        return np.tile(noise[:16, :16], (height // 16 + 1, width // 16 + 1, 1))[:height, :width]
    noise[: {"noise": 0, "flat": height, "half flat": height // 2}[kind]] = noise[0, 0]
    return noise


@from_x86
def photo(kind="scene", width=160, height=120, seed=0, mode="RGB", **options):
    file = io.BytesIO()
    image = Image.fromarray(pixels(kind, width, height, seed)).convert(mode)
    with mock.patch.object(ImageFile, "MAXBLOCK", 1 << 23):  # noise outgrows Pillow's own guess
        image.save(file, "JPEG", **options)
    return file.getvalue()


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + bytes(body)


def split(data):
    """The whole segments up to and including the first scan header, and all that follows."""
    segments, offset = [], 2
    while not segments or segments[-1][1] != SOS:
        end = offset + 2 + int.from_bytes(data[offset + 2 : offset + 4], "big")
        segments.append(data[offset:end])
        offset = end
    return segments, data[offset:]


def join(segments, rest):
    return SOI + b"".join(segments) + rest


def without(data, marker):
    segments, rest = split(data)
    return join([each for each in segments if each[1] != marker], rest)


def edited(data, marker, offset, replacement):
    """With bytes replaced in the body of the first such segment."""
    segments, rest = split(data)
    index = [each[1] for each in segments].index(marker)
    old = segments[index]
    segments[index] = old[: 4 + offset] + bytes(replacement) + old[4 + offset + len(replacement) :]
    return join(segments, rest)


def restart_offsets(data):
    start = len(data) - len(split(data)[1])
    return [start + found.start() for found in re.finditer(rb"\xff[\xd0-\xd7]", data[start:])]


def _code_words(table):
    words, word, symbols = {}, 0, iter(table[16:])
    for length, count in enumerate(table[:16], 1):
        for _ in range(count):
            words[next(symbols)] = f"{word:0{length}b}"
            word += 1
        word *= 2
    return words


DC_WORDS, AC_WORDS = _code_words(DC_LUMA), _code_words(AC_LUMA)


def _coefficient(words, run, value):
    size = abs(value).bit_length()
    return words[run << 4 | size] + (f"{(value - (value < 0)) % (1 << size):0{size}b}" if size else "")


def block_bits(block, prediction=0, first=0, last=63):
    """A band of a block in zigzag order, as a string of 0 and 1."""
    bits, run = _coefficient(DC_WORDS, 0, block[0] - prediction) if first == 0 else "", 0
    for value in block[max(first, 1) : last + 1]:
        if value:
            bits += AC_WORDS[0xF0] * (run // 16) + _coefficient(AC_WORDS, run % 16, value)
        run = 0 if value else run + 1
    return bits + AC_WORDS[0] * (run > 0)


def pack(bits, padding="1"):
    bits += padding * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\x00")


class Handmade:
    """Random coefficients at any sampling, written in any scans, with the standard luma codes throughout."""

    def __init__(self, width, height, sampling=((1, 1),), seed=0):
        self.width, self.height, self.sampling = width, height, sampling
        self.h_max, self.v_max = map(max, zip(*sampling, strict=True))
        self.mcus = -(-height // (8 * self.v_max)), -(-width // (8 * self.h_max))
        rng = np.random.default_rng(seed)
        self.padded = [
            np.int16(rng.laplace(0, 40 / np.arange(1, 65) ** 1.3, (self.mcus[0] * v, self.mcus[1] * h, 64)))
            for h, v in sampling
        ]

    def shape(self, index):
        h, v = self.sampling[index]
        return -(-self.height * v // (8 * self.v_max)), -(-self.width * h // (8 * self.h_max))

    @property
    def planes(self):
        shapes = map(self.shape, range(len(self.padded)))
        return [
            padded[:rows, :cols, np.argsort(ZIGZAG)].reshape(rows, cols, 8, 8)
            for padded, (rows, cols) in zip(self.padded, shapes, strict=True)
        ]

    def header(self, frame=SOF0, interval=0):
        components = b"".join(bytes([index + 1, h << 4 | v, 0]) for index, (h, v) in enumerate(self.sampling))
        return (
            SOI
            + segment(DQT, bytes(range(65)))
            + segment(
                frame, struct.pack(">BHHB", 8, self.height, self.width, len(self.sampling)) + components
            )
            + segment(DHT, b"\x00" + DC_LUMA + b"\x10" + AC_LUMA)
            + segment(DRI, struct.pack(">H", interval))
        )

    def scan(self, members, first=0, last=63, interval=0, padding="1"):
        lone = len(members) == 1
        pieces, bits, predictions = [], [], {}
        for number, (row, col) in enumerate(np.ndindex(self.shape(members[0]) if lone else self.mcus)):
            if interval and number and number % interval == 0:
                pieces.append(pack("".join(bits), padding) + bytes([0xFF, 0xD0 + len(pieces) % 8]))
                bits, predictions = [], {}
            for index in members:
                h, v = (1, 1) if lone else self.sampling[index]
                blocks = self.padded[index][row * v : (row + 1) * v, col * h : (col + 1) * h]
                for block in blocks.reshape(-1, 64).tolist():
                    bits.append(block_bits(block, predictions.get(index, 0), first, last))
                    predictions[index] = block[0]
        names = [byte for index in members for byte in (index + 1, 0)]
        header = segment(SOS, [len(members), *names, first, last, 0])
        return header + b"".join(pieces) + pack("".join(bits), padding)

    def sequential(self, groups=None, interval=0, padding="1"):
        groups = groups or [range(len(self.sampling))]
        scans = [self.scan(members, interval=interval, padding=padding) for members in groups]
        return self.header(SOF0, interval) + b"".join(scans) + EOI
