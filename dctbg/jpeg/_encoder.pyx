# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Huffman coding of one sequential scan (T.81, F.1.2).

Zeros are never visited: a 64-bit map tells where a block's other coefficients are, in zigzag order.
"""

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from dctbg._cpu cimport baseline_void, simd_void, use_simd
from dctbg.jpeg._bits cimport rarely, swap_bytes, trailing_zeros

import numpy as np

from dctbg.errors import JpegError
from dctbg.jpeg.zigzag import ZIGZAG


cdef enum:
    END_OF_BLOCK = 0x00
    SIXTEEN_ZEROS = 0xF0
    AC_CODES = 256  # where the AC codes begin in a component's `codes`
    MAX_DC_STEP = 2047
    MAX_AC = 1023
    MAX_BLOCK_BYTES = 64 * 27 // 8  # a code has at most 16 bits, and a value 11

cdef struct Component:
    const int16_t* blocks
    Py_ssize_t rows, cols, h, v
    const uint32_t* codes  # by symbol: the code << 8 | its length
    int dc

cdef struct Bits:
    uint8_t* end
    uint64_t pending  # the low `count` bits belong at `end`
    unsigned int count

cdef struct Scan:
    Component components[4]
    Py_ssize_t component_count, mcu_cols
    Bits bits
    bint overflow

cdef uint8_t NATURAL[64]  # by zigzag position
cdef uint64_t ZIGZAG_MAPS[8][256]  # by a row of a block and the map of that row
cdef uint16_t DIGITS[2 * MAX_DC_STEP + 1]  # by a value + MAX_DC_STEP: its binary digits << 4 | their number

NATURAL[:] = list(ZIGZAG)
ZIGZAG_MAPS[:] = (
    (np.uint64(1) << np.argsort(ZIGZAG).astype(np.uint64)).reshape(8, 8)
    @ (np.arange(256) >> np.arange(8)[:, None] & 1).astype(np.uint64)
).tolist()
values = np.arange(-MAX_DC_STEP, MAX_DC_STEP + 1)
sizes = np.frexp(values)[1]
DIGITS[:] = (((values - (values < 0)) & ((1 << sizes) - 1)) << 4 | sizes).tolist()  # T.81, F.1.2.1.1


def encode_scan(list components, Py_ssize_t mcu_rows, Py_ssize_t mcu_cols):
    """A scan's bytes. Each component is (blocks, h, v, codes), with 256 DC codes and then 256 AC codes."""
    cdef const int16_t[:, :, :, ::1] blocks
    cdef const uint32_t[::1] codes
    cdef Scan scan
    cdef Py_ssize_t number, h, v, row, mcu_blocks = 0
    if len(components) > 4:
        raise ValueError("a scan has at most four components")
    scan.component_count, scan.mcu_cols, scan.overflow = len(components), mcu_cols, False
    for number, (blocks, h, v, codes) in enumerate(components):
        if blocks.shape[2] != 8 or blocks.shape[3] != 8 or codes.shape[0] != 512:
            raise ValueError("a component needs 8x8 blocks and 512 codes")
        scan.components[number] = Component(
            &blocks[0, 0, 0, 0], blocks.shape[0], blocks.shape[1], h, v, &codes[0], 0
        )
        mcu_blocks += h * v
    cdef uint8_t[::1] scratch = np.empty(mcu_cols * mcu_blocks * MAX_BLOCK_BYTES + 16, np.uint8)
    scan.bits = Bits(NULL, 0, 0)
    pieces = []
    for row in range(mcu_rows):
        scan.bits.end = &scratch[0]
        with nogil:
            if use_simd():
                encode_row_simd(&scan, row)
            else:
                encode_row_baseline(&scan, row)
        if scan.overflow:
            raise JpegError(
                f"JPEG cannot hold AC coefficients beyond ±{MAX_AC}, "
                f"nor DC coefficients more than {MAX_DC_STEP} from the one before"
            )
        if row == mcu_rows - 1:
            put(&scan.bits, 0x7F, 7)  # ones fill up the last byte
        pieces.append((<char*>&scratch[0])[:scan.bits.end - &scratch[0]])
    return b"".join(pieces).replace(b"\xff", b"\xff\x00")


cdef baseline_void encode_row_baseline(Scan* scan, Py_ssize_t mcu_row) noexcept nogil:
    encode_row(scan, mcu_row)


cdef simd_void encode_row_simd(Scan* scan, Py_ssize_t mcu_row) noexcept nogil:
    encode_row(scan, mcu_row)


cdef inline void encode_row(Scan* scan, Py_ssize_t mcu_row) noexcept nogil:
    cdef Bits bits = scan.bits
    cdef Component* part
    cdef Py_ssize_t mcu_col, number, row, col
    for mcu_col in range(scan.mcu_cols):
        for number in range(scan.component_count):
            part = &scan.components[number]
            for row in range(mcu_row * part.v, (mcu_row + 1) * part.v):
                for col in range(mcu_col * part.h, (mcu_col + 1) * part.h):
                    if row >= part.rows or col >= part.cols:  # padding: flat, and as bright as the last block
                        put_symbol(&bits, part.codes[0])
                        put_symbol(&bits, part.codes[AC_CODES + END_OF_BLOCK])
                    elif not put_block(&bits, part, part.blocks + 64 * (row * part.cols + col)):
                        scan.overflow = True
                        return
    scan.bits = bits


cdef inline bint put_block(Bits* bits, Component* part, const int16_t* block) noexcept nogil:
    """Whether the block's values fit."""
    cdef const uint32_t* codes = part.codes + AC_CODES
    cdef uint64_t remaining = nonzero_map(block) & ~<uint64_t>1
    cdef Py_ssize_t position, zeros, following = 1, value = block[0] - part.dc
    if not -MAX_DC_STEP <= value <= MAX_DC_STEP:
        return False
    part.dc = block[0]
    put_value(bits, part.codes, value)
    while remaining:
        position = trailing_zeros(remaining)
        remaining &= remaining - 1
        zeros, following = position - following, position + 1
        while rarely(zeros >= 16):
            put_symbol(bits, codes[SIXTEEN_ZEROS])
            zeros -= 16
        value = block[NATURAL[position]]
        if rarely(not -MAX_AC <= value <= MAX_AC):
            return False
        put_value(bits, codes + 16 * zeros, value)
    if following < 64:
        put_symbol(bits, codes[END_OF_BLOCK])
    return True


cdef inline uint64_t nonzero_map(const int16_t* block) noexcept nogil:
    cdef uint8_t flags[64]
    cdef uint64_t eight, found = 0
    cdef Py_ssize_t i
    for i in range(64):
        flags[i] = block[i] != 0
    for i in range(8):
        memcpy(&eight, flags + 8 * i, 8)
        found |= ZIGZAG_MAPS[i][(eight * 0x0102040810204080ULL) >> 56]  # gathers the bytes' low bits
    return found


cdef inline void put_value(Bits* bits, const uint32_t* codes_by_size, Py_ssize_t value) noexcept nogil:
    cdef uint32_t digits = DIGITS[MAX_DC_STEP + value], size = digits & 15, code = codes_by_size[size]
    put(bits, (code >> 8) << size | digits >> 4, (code & 255) + size)


cdef inline void put_symbol(Bits* bits, uint32_t code) noexcept nogil:
    put(bits, code >> 8, code & 255)


cdef inline void put(Bits* bits, uint32_t word, unsigned int length) noexcept nogil:
    bits.pending = bits.pending << length | word
    bits.count += length
    cdef uint64_t stored = swap_bytes(bits.pending << (-bits.count & 63))
    memcpy(bits.end, &stored, 8)
    bits.end += bits.count >> 3
    bits.count &= 7
