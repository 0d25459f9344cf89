# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""JFIF's colour conversion and the resampling of chroma, a row at a time."""

from libc.stdint cimport int16_t, uint8_t, uint16_t

from dctbg._cpu cimport simd_void, baseline_void, use_simd

import numpy as np


cdef extern from *:
    ctypedef uint8_t* Target "uint8_t* __restrict"  # overlaps nothing else, so that loops vectorise

# Without byte shuffles, as in SSE2, a loop that touches interleaved pixels does not vectorise. So they are
# only copied, this many at a time, and the arithmetic has a loop of its own.
cdef enum:
    BATCH = 512

cdef enum Task:
    MERGE
    SPLIT
    STRETCH
    SHRINK

cdef struct Job:
    Task task
    Py_ssize_t width
    const uint8_t* a  # the task's rows: those it reads, then those it writes
    const uint8_t* b
    const uint8_t* c
    const uint8_t* d
    bint vertical  # whether the height is resampled too


def ycc_to_rgb(
    const uint8_t[:, ::1] luma, const uint8_t[:, ::1] cb, const uint8_t[:, ::1] cr,
    Py_ssize_t height, Py_ssize_t width,
):
    """`(height, width, 3)` from the top left of three planes."""
    require(luma, height, width)
    require(cb, height, width)
    require(cr, height, width)
    result = np.empty((height, width, 3), np.uint8)
    cdef uint8_t[:, :, ::1] rgb = result
    cdef Py_ssize_t y
    with nogil:
        for y in range(height):
            dispatch(Job(MERGE, width, &luma[y, 0], &cb[y, 0], &cr[y, 0], &rgb[y, 0, 0], False))
    return result


def rgb_to_ycc(const uint8_t[:, :, ::1] rgb):
    """`(3, height, width)` from `(height, width, 3)`."""
    if rgb.shape[2] != 3:
        raise ValueError("a pixel must have three channels")
    result = np.empty((3, rgb.shape[0], rgb.shape[1]), np.uint8)
    cdef uint8_t[:, :, ::1] ycc = result
    cdef Py_ssize_t count = rgb.shape[0] * rgb.shape[1]
    with nogil:
        dispatch(Job(SPLIT, count, &rgb[0, 0, 0], &ycc[0, 0, 0], &ycc[1, 0, 0], &ycc[2, 0, 0], False))
    return result


def stretch(const uint8_t[:, ::1] plane, Py_ssize_t height, Py_ssize_t width, bint taller):
    """Double the width of the plane's top left, and its height if `taller`, by linear interpolation."""
    require(plane, height, width)
    result = np.empty((height << taller, 2 * width), np.uint8)
    cdef uint8_t[:, ::1] wide = result
    cdef Py_ssize_t y, near, far
    with nogil:
        for y in range(wide.shape[0]):
            near = y >> taller
            far = min(max(near + 2 * (y & 1) - 1, 0), height - 1) if taller else near
            dispatch(Job(STRETCH, width, &plane[near, 0], &plane[far, 0], &wide[y, 0], NULL, taller))
    return result


def shrink(const uint8_t[:, ::1] plane, bint shorter):
    """Halve the width, and the height if `shorter`, by averaging."""
    result = np.empty((plane.shape[0] >> shorter, plane.shape[1] // 2), np.uint8)
    cdef uint8_t[:, ::1] small = result
    cdef Py_ssize_t y, top, width = small.shape[1]
    with nogil:
        for y in range(small.shape[0]):
            top = y << shorter
            dispatch(Job(SHRINK, width, &plane[top, 0], &plane[top + shorter, 0], &small[y, 0], NULL, False))
    return result


cdef require(const uint8_t[:, ::1] plane, Py_ssize_t height, Py_ssize_t width):
    if not (0 < height <= plane.shape[0] and 0 < width <= plane.shape[1]):
        raise ValueError(f"a plane does not cover {width}x{height} samples")


cdef void dispatch(Job job) noexcept nogil:
    if use_simd():
        run_simd(job)
    else:
        run_baseline(job)


cdef baseline_void run_baseline(Job job) noexcept nogil:
    run(job)


cdef simd_void run_simd(Job job) noexcept nogil:
    run(job)


cdef inline void run(Job job) noexcept nogil:
    cdef Py_ssize_t x = 0, count
    if job.task == MERGE or job.task == SPLIT:
        while x < job.width:
            count = min(job.width - x, BATCH)
            if job.task == MERGE:
                merge(job.a + x, job.b + x, job.c + x, <uint8_t*>job.d + 3 * x, count)
            else:
                split(job.a + 3 * x, <uint8_t*>job.b + x, <uint8_t*>job.c + x, <uint8_t*>job.d + x, count)
            x += count
    elif job.task == STRETCH:
        stretch_row(job.a, job.b, <uint8_t*>job.c, job.width, job.vertical)
    else:
        shrink_row(job.a, job.b, <uint8_t*>job.c, job.width)


cdef inline void merge(
    const uint8_t* luma, const uint8_t* cb, const uint8_t* cr, Target rgb, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int16_t blue, red
    cdef uint8_t[BATCH] reds, greens, blues
    for x in range(width):
        # R = Y + 1.402 Cr, G = Y - 0.34414 Cb - 0.71414 Cr, B = Y + 1.772 Cb, in 16-bit arithmetic.
        blue, red = cb[x] - 128, cr[x] - 128
        reds[x] = clamp(luma[x] + red + rounded(times(red, 26345)))
        greens[x] = clamp(luma[x] - red + rounded(times(red, 18734) - times(blue, 22554)))
        blues[x] = clamp(luma[x] + 2 * blue + rounded(times(blue, -14942)))
    for x in range(width):
        rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2] = reds[x], greens[x], blues[x]


cdef inline int16_t times(int16_t value, int16_t factor) noexcept nogil:
    """`value * factor / 65536`, in 256ths."""
    return (<int16_t>(value * 256) * factor) >> 16


cdef inline int16_t rounded(int16_t value) noexcept nogil:
    return <int16_t>(value + 128) >> 8


cdef inline uint8_t clamp(int16_t value) noexcept nogil:
    return min(max(value, <int16_t>0), <int16_t>255)


cdef inline void split(
    const uint8_t* rgb, Target luma, Target cb, Target cr, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t red, green, blue
    cdef uint8_t[BATCH] reds, greens, blues
    for x in range(width):
        reds[x], greens[x], blues[x] = rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2]
    for x in range(width):
        red, green, blue = reds[x], greens[x], blues[x]
        luma[x] = <uint16_t>(share(red, 19595) + share(green, 38470) + share(blue, 7471) + 129) >> 8
        cb[x] = <uint16_t>(128 * blue - share(red, 11059) - share(green, 21709) + 32894) >> 8
        cr[x] = <uint16_t>(128 * red - share(green, 27439) - share(blue, 5329) + 32894) >> 8


cdef inline uint16_t share(uint16_t value, uint16_t factor) noexcept nogil:
    """As `times`, without signs."""
    return (<unsigned int><uint16_t>(value * 256) * factor) >> 16


cdef inline void stretch_row(
    const uint8_t* near, const uint8_t* far, Target wide, Py_ssize_t width, bint vertical
) noexcept nogil:
    # Halves round up and down in turn, so that they leave no bias.
    cdef uint16_t left_bias = 8 if vertical else 4, right_bias = 7 if vertical else 8
    cdef uint16_t here, after
    cdef Py_ssize_t x, last = width - 1
    wide[0] = (4 * (3 * near[0] + far[0]) + left_bias) >> 4
    for x in range(last):
        here, after = 3 * near[x] + far[x], 3 * near[x + 1] + far[x + 1]
        wide[2 * x + 1] = <uint16_t>(3 * here + after + right_bias) >> 4
        wide[2 * x + 2] = <uint16_t>(here + 3 * after + left_bias) >> 4
    wide[2 * last + 1] = (4 * (3 * near[last] + far[last]) + right_bias) >> 4


cdef inline void shrink_row(
    const uint8_t* top, const uint8_t* bottom, Target small, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t x
    cdef uint16_t total
    for x in range(width):
        total = top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]
        small[x] = <uint16_t>(total + 1 + ((total >> 2) & 1)) >> 2  # halves round to even
