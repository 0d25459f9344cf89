# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Pixels to planes of blocks, a row of MCUs at a time, so that samples never leave the cache."""

from libc.stdint cimport int16_t, uint8_t, uint16_t
from libc.string cimport memcpy

from dctbg._cpu cimport baseline_void, simd_void, use_simd
from dctbg.jpeg._color cimport DECK, Samples, split_deck
from dctbg.jpeg._dct cimport prepare_scales, transform
from dctbg.jpeg._markers cimport divide_up

import numpy as np

cdef struct Component:
    int16_t* blocks  # the next to be filled
    float scales[64]
    int16_t* strip   # 8 * v rows, with a sample for each pixel

cdef struct Job:
    const uint8_t* pixels
    Py_ssize_t height, width, channels
    bint is_bgr
    Py_ssize_t count, h, v, stride
    Component parts[3]
    int16_t* shrunk  # 8 rows


def from_pixels(picture, const uint16_t[:, :, ::1] tables, tuple sampling):
    """The planes of a uint8 `(height, width, 1 or 3)` picture. `sampling` is one of `image.SAMPLINGS`."""
    cdef Job job
    cdef Py_ssize_t index, rows, cols, start = 0
    job.is_bgr = picture.strides[2] < 0  # OpenCV's frames come as a reversed view, which is slow to copy
    cdef const uint8_t[:, :, ::1] pixels = np.ascontiguousarray(picture[..., ::-1] if job.is_bgr else picture)
    job.pixels, job.count = &pixels[0, 0, 0], len(sampling)
    job.height, job.width, job.channels = pixels.shape[0], pixels.shape[1], pixels.shape[2]
    job.h, job.v = sampling[0]
    job.stride = divide_up(job.width, DECK) * DECK
    cdef int16_t[:, ::1] strips = np.empty((4, 8 * job.v * job.stride), np.int16)
    job.shrunk = &strips[3, 0]
    for index in range(3):
        job.parts[index].strip = &strips[index, 0]

    # The planes share one allocation, which malloc then recycles instead of mapping fresh pages.
    shapes = [
        (divide_up(job.height, 8 * job.v // v), divide_up(job.width, 8 * job.h // h)) for h, v in sampling
    ]
    memory = np.empty((sum([rows * cols for rows, cols in shapes]), 64), np.int16)
    cdef int16_t[:, ::1] blocks = memory
    planes = []
    for index, (rows, cols) in enumerate(shapes):
        prepare_scales(job.parts[index].scales, &tables[min(index, 1), 0, 0], True)
        job.parts[index].blocks = &blocks[start, 0]
        planes.append(memory[start:start + rows * cols].reshape(rows, cols, 8, 8))
        start += rows * cols
    with nogil:
        if use_simd():
            run_simd(&job)
        else:
            run_baseline(&job)
    return planes


cdef baseline_void run_baseline(Job* job) noexcept nogil:
    run(job, False)


cdef simd_void run_simd(Job* job) noexcept nogil:
    run(job, True)


cdef inline void run(Job* job, bint simd) noexcept nogil:
    cdef Py_ssize_t y, index, height, width, top = 0, stride = job.stride
    cdef int16_t* samples
    while top < job.height:
        for y in range(8 * job.v):
            convert_row(job, min(top + y, job.height - 1), y * stride, simd)
        for index in range(job.count):
            samples, height, width = job.parts[index].strip, min(job.height - top, 8 * job.v), job.width
            if index and job.h == 2:
                height, width = divide_up(height, job.v), divide_up(width, 2)
                for y in range(height):
                    shrink(samples + job.v * y * stride, (job.v - 1) * stride, job.shrunk + y * stride, width)
                samples = job.shrunk
            encode(&job.parts[index], samples, stride, height, width)
        top += 8 * job.v


cdef inline void convert_row(const Job* job, Py_ssize_t y, Py_ssize_t offset, bint simd) noexcept nogil:
    """Row `y` of the picture, to `offset` in the strips. Its last pixel fills up the last deck."""
    cdef Py_ssize_t x, spare, width = job.width
    cdef const uint8_t* row = job.pixels + y * width * job.channels
    cdef const uint8_t* deck
    cdef uint8_t last_deck[3 * DECK]
    cdef Samples luma = job.parts[0].strip + offset
    cdef int16_t* cb = job.parts[1].strip + offset
    cdef int16_t* cr = job.parts[2].strip + offset
    if job.channels == 1:
        for x in range(width):
            luma[x] = row[x]
        return
    x = 0
    while x < width:
        deck = row + 3 * x
        if width - x < DECK:
            for spare in range(DECK):
                memcpy(last_deck + 3 * spare, row + 3 * min(x + spare, width - 1), 3)
            deck = last_deck
        split_deck(deck, luma + x, cb + x, cr + x, job.is_bgr, simd)
        x += DECK


cdef inline void shrink(const int16_t* row, Py_ssize_t below, Samples small, Py_ssize_t width) noexcept nogil:
    """The means of two by two samples."""
    cdef Py_ssize_t x
    cdef int16_t total
    for x in range(width):
        total = row[2 * x] + row[2 * x + 1] + row[below + 2 * x] + row[below + 2 * x + 1]
        small[x] = <int16_t>(total + 1 + ((total >> 2) & 1)) >> 2  # halves round to even


cdef inline void encode(
    Component* part, int16_t* samples, Py_ssize_t stride, Py_ssize_t height, Py_ssize_t width
) noexcept nogil:
    """Add the blocks that cover these samples, repeating the last column and row to fill them."""
    cdef Py_ssize_t y, x, rows = divide_up(height, 8), cols = divide_up(width, 8)
    cdef int16_t* block = part.blocks
    for y in range(height):
        for x in range(width, 8 * cols):
            samples[y * stride + x] = samples[y * stride + width - 1]
    for y in range(height, 8 * rows):
        memcpy(samples + y * stride, samples + (height - 1) * stride, 8 * cols * sizeof(int16_t))
    for y in range(rows):
        for x in range(cols):
            transform(samples + 8 * (y * stride + x), stride, block, 8, part.scales, True)
            block += 64
    part.blocks = block
