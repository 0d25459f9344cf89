# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Quantised blocks to a plane of 8-bit samples, and back.

Either way the DCT is the product M' B M of 8x8 matrices, taken a whole row at a time, which needs no
transposition. M is the matrix of cosines for the inverse DCT, and its transpose for the forward one.
"""

from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memcpy

from dctbg._cpu cimport simd_void, baseline_void, use_simd

import numpy as np

from dctbg.jpeg.transform import COSINES


cdef extern from *:
    """
    typedef float Row __attribute__((vector_size(32), aligned(4), may_alias));
    #define keep_in_memory(pointer) __asm__("" : : "r"(pointer) : "memory")
    """
    ctypedef float Row  # eight floats, on which arithmetic works element by element
    void keep_in_memory(const void*) nogil

cdef float INVERSE[64]
cdef float FORWARD[64]
INVERSE[:] = COSINES.ravel().tolist()
FORWARD[:] = COSINES.T.ravel().tolist()

cdef struct Job:
    bint forward
    Py_ssize_t rows, cols
    int16_t* blocks
    uint8_t* samples
    const float* scales  # 64 quantiser steps, or their reciprocals when going forward


def to_samples(const int16_t[:, :, :, ::1] blocks, steps):
    """The `(8 * rows, 8 * cols)` plane that `(rows, cols, 8, 8)` blocks stand for."""
    if blocks.shape[2] != 8 or blocks.shape[3] != 8:
        raise ValueError("blocks must be 8x8")
    plane = np.empty((8 * blocks.shape[0], 8 * blocks.shape[1]), np.uint8)
    dispatch(False, blocks, plane, np.array(steps, np.float32).reshape(64))
    return plane


def to_blocks(const uint8_t[:, ::1] plane, steps):
    """The quantised blocks of a plane whose sides are multiples of 8."""
    if plane.shape[0] % 8 or plane.shape[1] % 8:
        raise ValueError("a plane must hold whole blocks")
    blocks = np.empty((plane.shape[0] // 8, plane.shape[1] // 8, 8, 8), np.int16)
    dispatch(True, blocks, plane, 1 / np.array(steps, np.float32).reshape(64))
    return blocks


cdef dispatch(
    bint forward, const int16_t[:, :, :, ::1] blocks, const uint8_t[:, ::1] plane, const float[::1] scales
):
    cdef Job job = Job(
        forward, blocks.shape[0], blocks.shape[1], <int16_t*>&blocks[0, 0, 0, 0], <uint8_t*>&plane[0, 0],
        &scales[0],
    )
    with nogil:
        if use_simd():
            run_simd(job)
        else:
            run_baseline(job)


cdef baseline_void run_baseline(Job job) noexcept nogil:
    run(job)


cdef simd_void run_simd(Job job) noexcept nogil:
    run(job)


cdef inline void run(Job job) noexcept nogil:
    cdef Py_ssize_t row, col, y, i, stride = 8 * job.cols
    cdef float source[64]
    cdef float product[64]
    cdef uint8_t square[64]
    cdef int16_t* block = job.blocks
    cdef uint8_t* corner
    for row in range(job.rows):
        for col in range(job.cols):
            corner = job.samples + 8 * (row * stride + col)
            if job.forward:
                for y in range(8):
                    memcpy(square + 8 * y, corner + y * stride, 8)
                for i in range(64):
                    source[i] = square[i] - 128
                transform(source, product, True)
                for i in range(64):
                    # Made positive, so that truncation rounds to the nearest. Coefficients are above -1025.
                    block[i] = <int>(product[i] * job.scales[i] + <float>2048.5) - 2048
            else:
                for i in range(64):
                    source[i] = block[i] * job.scales[i]
                transform(source, product, False)
                for i in range(64):
                    square[i] = min(max(<int>(product[i] + <float>128.5), 0), 255)
                for y in range(8):
                    memcpy(corner + y * stride, square + 8 * y, 8)
            block += 64


cdef inline void transform(const float* block, float* product, bint forward) noexcept nogil:
    cdef const float* matrix = &FORWARD[0] if forward else &INVERSE[0]
    cdef Row* result = <Row*>product
    cdef Row across[8]
    cdef Row folded[8]
    cdef Row even, odd
    cdef Py_ssize_t y
    keep_in_memory(block)  # spreading a number over a Row is free as part of a load, but not from a register
    for y in range(8):
        mix(<const Row*>matrix, 1, block + 8 * y, 1, 8, &across[y])
    # Cosines of even frequency are symmetric and the others antisymmetric, which halves the work downwards.
    if forward:
        for y in range(4):
            folded[y], folded[4 + y] = across[y] + across[7 - y], across[y] - across[7 - y]
        for y in range(8):
            mix(folded + 4 * (y & 1), 1, matrix + y, 8, 4, &result[y])
    else:
        for y in range(4):
            mix(across, 2, matrix + y, 16, 4, &even)
            mix(across + 1, 2, matrix + 8 + y, 16, 4, &odd)
            result[y], result[7 - y] = even + odd, even - odd


cdef inline void mix(
    const Row* rows, Py_ssize_t row_step, const float* weights, Py_ssize_t weight_step, Py_ssize_t count,
    Row* total,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Row running = rows[0] * weights[0]
    for i in range(1, count):
        running += rows[i * row_step] * weights[i * weight_step]
    total[0] = running
