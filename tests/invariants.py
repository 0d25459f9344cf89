"""What must hold for any bytes at all. The fuzzers and the tests both call these."""

from contextlib import suppress

import numpy as np
from handmade import photo

import dctbg
from dctbg import _cpu
from dctbg.jpeg import read_header
from dctbg.jpeg._decoder import Decoder
from dctbg.jpeg.zigzag import ZIGZAG
from dctbg.sources._splitter import Splitter

MAX_PIXELS = 1 << 19  # small, for speed, yet more blocks than the lanes' buffers hold
DECODER = Decoder(max_pixels=MAX_PIXELS)
WITNESS = photo(width=64, height=48)
WITNESS_BLOCKS, WITNESS_LUMA = DECODER.blocks(WITNESS), dctbg.read_dct(WITNESS).Y
# Its four intervals fill the four lanes' buffers, so whatever was left there shows.
BLANK = photo("flat", 480, 480, mode="L", restart_marker_blocks=900)


def streamed_plane(blocks, image, index):
    """One plane of `image`, put together from what `Decoder.blocks` gave."""
    h, v = image.sampling[index]
    start = sum(across * down for across, down in image.sampling[:index])
    rows, cols = blocks.shape[:2]
    grid = blocks[:, :, start : start + h * v, np.argsort(ZIGZAG)].reshape(rows, cols, v, h, 8, 8)
    shown = image.planes[index].shape
    return grid.swapaxes(1, 2).reshape(rows * v, cols * h, 8, 8)[: shown[0], : shown[1]]


def heads_agree(heads, blocks):
    return np.array_equal(heads[..., :15], blocks[..., :15])


def attempt(function, *arguments, **options):
    with suppress(dctbg.JpegError):
        return function(*arguments, **options)


def check_decoders(data):
    """Each way of reading raises JpegError or agrees with the others, and none spoils the next picture."""
    before = _cpu.level()
    _cpu.set_level(_cpu.LEVELS[len(data) % len(_cpu.LEVELS)])
    exact = np.frombuffer(
        data, np.uint8
    ).copy()  # bytes have a spare zero at the end, which would hide a read
    try:
        attempt(read_header, exact)
        attempt(dctbg.read_dct, exact, luma_only=True, dequantize=True, max_pixels=MAX_PIXELS)
        image = attempt(dctbg.read_dct, exact, max_pixels=MAX_PIXELS)
        partial = attempt(dctbg.read_dct, exact, partial=True, max_pixels=MAX_PIXELS)
        heads = attempt(DECODER.blocks, exact, only_heads=True)
        blocks = attempt(DECODER.blocks, exact)
    finally:
        _cpu.set_level(before)

    assert image is not None or blocks is None
    assert heads is None if blocks is None else heads_agree(heads, blocks)
    if image is not None:
        assert all(mask.all() for mask in partial.valid)
        assert all(map(np.array_equal, image.planes, partial.planes))
        if image.color_space == "gray" or (
            image.color_space == "YCbCr" and image.sampling[1:] == ((1, 1),) * 2
        ):
            streamable = sum(h * v for h, v in image.sampling) <= 10
            assert not streamable or np.array_equal(streamed_plane(blocks, image, 0), image.Y)
    assert not DECODER.blocks(BLANK)[..., 1:].any()
    assert np.array_equal(DECODER.blocks(WITNESS), WITNESS_BLOCKS)
    assert np.array_equal(dctbg.read_dct(WITNESS).Y, WITNESS_LUMA)


def check_splitter(data):
    """The frames do not depend on how the stream is cut into pieces."""

    def frames(size):
        splitter = Splitter(max_bytes=3000)
        pieces = [data[start : start + size] for start in range(0, len(data), size)]
        return [frame for piece in pieces for frame in splitter.feed(piece)] + splitter.finish()

    whole = frames(len(data) + 1)
    assert sum(map(len, whole)) <= len(data)
    assert frames(1 + len(data) % 7) == whole
    assert frames(64 + len(data) % 1000) == whole
