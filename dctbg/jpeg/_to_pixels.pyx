# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Planes of blocks to pixels, a row at a time, so that samples never leave the cache."""

from libc.stdint cimport int16_t, uint8_t, uint16_t
from libc.string cimport memcpy

from dctbg._cpu cimport baseline_void, simd_void, use_simd
from dctbg.jpeg._color cimport DECK, Bytes, Samples, clamp, merge_deck, split_deck
from dctbg.jpeg._dct cimport prepare_scales, transform
from dctbg.jpeg._markers cimport divide_up

import numpy as np

cdef enum:
    RING = 16  # rows of samples: interpolation looks from one row of blocks into the next

cdef struct Component:
    const int16_t* blocks
    float scales[64]
    Py_ssize_t h, v, width, height  # its sampling factors, and its size in samples
    Py_ssize_t decoded              # rows of samples so far
    int16_t* ring
    int16_t* stretched              # one row, with a sample for each pixel

cdef struct Job:
    Component parts[4]
    Py_ssize_t count, most_h, most_v, width, height, stride
    bint is_ycc, as_gray
    uint8_t* pixels


def to_pixels(image, bint as_gray):
    """A checked DCTImage as `(height, width)` luma, or else as `(height, width, 3)` RGB."""
    cdef Job job
    cdef Component* part
    cdef const int16_t[:, :, :, ::1] blocks
    cdef const uint16_t[:, :, ::1] tables = image.qt
    cdef Py_ssize_t number
    job.width, job.height, job.as_gray = image.width, image.height, as_gray
    job.count = 1 if as_gray and image.color_space == "YCbCr" else len(image.planes)
    job.is_ycc = job.count > 1 and image.color_space in ("YCbCr", "YCCK")
    job.most_h, job.most_v = image.mcu_factors
    job.stride = divide_up(job.width, DECK) * DECK
    cdef int16_t[:, :, ::1] rows = np.empty((job.count, RING + 1, job.stride), np.int16)
    for number in range(job.count):
        part, blocks = &job.parts[number], image.planes[number]
        part.blocks, part.decoded = &blocks[0, 0, 0, 0], 0
        part.ring, part.stretched = &rows[number, 0, 0], &rows[number, RING, 0]
        part.h, part.v = image.sampling[number]
        part.width = divide_up(job.width * part.h, job.most_h)
        part.height = divide_up(job.height * part.v, job.most_v)
        prepare_scales(part.scales, &tables[<Py_ssize_t>image.quant_tbl_no[number], 0, 0], False)

    result = np.empty([job.height, job.width] if as_gray else [job.height, job.width, 3], np.uint8)
    cdef uint8_t[::1] pixels = result.reshape(-1)
    job.pixels = &pixels[0]
    with nogil:
        if use_simd():
            run_simd(&job)
        else:
            run_baseline(&job)
    return result


cdef baseline_void run_baseline(Job* job) noexcept nogil:
    run(job, False)


cdef simd_void run_simd(Job* job) noexcept nogil:
    run(job, True)


cdef inline void run(Job* job, bint simd) noexcept nogil:
    cdef const int16_t* rows[4]
    cdef Py_ssize_t y, number, width = job.width
    for y in range(job.height):
        for number in range(4):
            rows[number] = full_row(job, &job.parts[number], y) if number < job.count else rows[0]
        if job.as_gray and job.count == 1:
            narrow(rows[0], job.pixels + y * width, width)
        else:
            merge_row(job, rows, job.pixels + y * width * (1 if job.as_gray else 3), simd)


cdef inline void narrow(const int16_t* samples, Bytes pixels, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        pixels[x] = samples[x]


cdef inline void merge_row(const Job* job, const int16_t** rows, uint8_t* pixels, bint simd) noexcept nogil:
    cdef uint8_t spare[3 * DECK]
    cdef int16_t ycc[3][DECK]
    cdef uint8_t* rgb
    cdef Py_ssize_t count, x = 0
    while x < job.width:
        count = min(job.width - x, DECK)
        rgb = &spare[0] if job.as_gray or count < DECK else pixels + 3 * x
        merge_deck(rows[0] + x, rows[1] + x, rows[2] + x, rgb, job.is_ycc, simd)
        if job.count == 4:
            add_black(rgb, rows[3] + x, job.is_ycc)
        if job.as_gray:
            split_deck(rgb, ycc[0], ycc[1], ycc[2], False, simd)
            narrow(ycc[0], pixels + x, count)
        elif count < DECK:
            memcpy(pixels + 3 * x, rgb, 3 * count)
        x += DECK


cdef inline void add_black(Bytes rgb, const int16_t* black, bint is_ycc) noexcept nogil:
    """Adobe stores inks inverted, as the light that they let through; YCCK inverts three once more."""
    cdef Py_ssize_t x, channel
    cdef uint8_t flip = 255 if is_ycc else 0
    for x in range(DECK):
        for channel in range(3):
            rgb[3 * x + channel] = <uint16_t>((rgb[3 * x + channel] ^ flip) * black[x] + 127) // 255


cdef inline const int16_t* full_row(const Job* job, Component* part, Py_ssize_t y) noexcept nogil:
    """A sample for each pixel of row `y`.

    As in libjpeg-turbo, a factor of two is interpolated, and any other repeats samples.
    """
    cdef bint same_width = part.h == job.most_h, half_width = 2 * part.h == job.most_h and part.width > 2
    cdef bint same_height = part.v == job.most_v, half_height = 2 * part.v == job.most_v
    cdef Py_ssize_t x, row = y * part.v // job.most_v
    cdef Py_ssize_t neighbour = min(max(row + 2 * (y & 1) - 1, 0), part.height - 1) if half_height else row
    while part.decoded <= max(row, neighbour):
        decode_blocks(part, job.stride)
    cdef const int16_t* near = part.ring + row % RING * job.stride
    cdef const int16_t* far = part.ring + neighbour % RING * job.stride
    cdef Samples stretched = part.stretched
    if half_width and (same_height or half_height):
        stretch(near, far, stretched, part.width, half_height)
    elif same_width and half_height:
        for x in range(part.width):
            stretched[x] = <int16_t>(3 * near[x] + far[x] + 1 + (y & 1)) >> 2
    elif same_width:
        return near
    else:
        repeat(near, stretched, job.width, part.h, job.most_h)
    return stretched


cdef inline void decode_blocks(Component* part, Py_ssize_t stride) noexcept nogil:
    """The next row of blocks, into the ring."""
    cdef int16_t* samples = part.ring + part.decoded % RING * stride
    cdef const int16_t* blocks = part.blocks
    cdef Py_ssize_t col, y, x, cols = divide_up(part.width, 8)
    for col in range(cols):
        transform(blocks + 64 * col, 8, samples + 8 * col, stride, part.scales, False)
    for y in range(8):
        for x in range(8 * cols):
            samples[y * stride + x] = clamp(samples[y * stride + x])
    part.blocks += 64 * cols
    part.decoded += 8


cdef inline void stretch(
    const int16_t* near, const int16_t* far, Samples wide, Py_ssize_t width, bint vertical
) noexcept nogil:
    """Double a row's width, a quarter of the way from `near` to `far`."""
    # Halves round up and down in turn, so that they leave no bias.
    cdef int16_t left_bias = 8 if vertical else 4, right_bias = 7 if vertical else 8
    cdef int16_t here, after
    cdef Py_ssize_t x, last = width - 1
    wide[0] = (4 * (3 * near[0] + far[0]) + left_bias) >> 4
    for x in range(last):
        here, after = 3 * near[x] + far[x], 3 * near[x + 1] + far[x + 1]
        wide[2 * x + 1] = <int16_t>(3 * here + after + right_bias) >> 4
        wide[2 * x + 2] = <int16_t>(here + 3 * after + left_bias) >> 4
    wide[2 * last + 1] = (4 * (3 * near[last] + far[last]) + right_bias) >> 4


cdef inline void repeat(
    const int16_t* row, Samples wide, Py_ssize_t width, Py_ssize_t h, Py_ssize_t most_h
) noexcept nogil:
    """`wide[x] = row[x * h // most_h]`, with a division only for each place in an MCU's pattern."""
    cdef Py_ssize_t place, first, x
    for place in range(most_h):
        first = place * h // most_h
        for x in range(divide_up(width - place, most_h)):
            wide[most_h * x + place] = row[h * x + first]
