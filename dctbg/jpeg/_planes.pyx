# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Moving blocks between the order of a scan and whole planes."""

from libc.stdint cimport INT16_MAX, uint8_t
from libc.string cimport memcpy

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.jpeg._blocks cimport clear_block, copy_block, copy_block_past_cache
from dctbg.jpeg._dc cimport biased
from dctbg.jpeg._steps cimport DC_TAG

from dctbg.jpeg.zigzag import ZIGZAG


cdef uint8_t zigzag_place[64]  # by natural index
zigzag_place[:] = ZIGZAG.argsort().tolist()


# MCUs that lie side by side.
cdef struct Stretch:
    int16_t* blocks
    Py_ssize_t row, col, count


cdef inline Py_ssize_t store_member(
    const Planes* planes, Stretch mcus, Predictor* dc, int member, Py_ssize_t h, Py_ssize_t v, bint wide
) noexcept nogil:
    """Padding blocks and unwanted planes are only cleared. Returns the MCUs left until the next restart."""
    cdef Plane plane = planes.plane[planes.scan.component[member]]
    cdef Py_ssize_t y, x, col = mcus.col * h, rows = plane.rows - mcus.row * v if plane.blocks else 0
    cdef Py_ssize_t stride = 64 * planes.scan.mcu_blocks, until_restart = dc.until_restart
    cdef int16_t* source
    cdef int16_t* target
    cdef int offset, last = dc.last[member]
    cdef unsigned int seen = dc.seen
    cdef bint past_cache = planes.past_cache
    for _ in range(mcus.count):
        for y in range(v):
            for x in range(h):
                source = mcus.blocks + 64 * (y * h + x)
                seen |= biased(source[0])
                offset = last - DC_TAG
                last = offset + source[0]
                if y < rows and col + x < plane.cols:
                    target = plane.blocks + 64 * ((mcus.row * v + y) * plane.cols + col + x)
                    if past_cache:
                        copy_block_past_cache(target, source, offset)
                    else:
                        copy_block(target, source, offset, wide)
                clear_block(source, wide)
        mcus.blocks += stride
        col += h
        until_restart -= 1
        if until_restart == 0:
            until_restart, last = dc.interval, 0
    dc.last[member], dc.seen = last, seen
    return until_restart


cdef inline void store_stretch(const Planes* planes, Stretch mcus, Predictor* dc, bint wide) noexcept nogil:
    cdef Py_ssize_t member, h, v, until_restart = 0
    for member in range(planes.scan.count):
        h, v = planes.scan.h[member], planes.scan.v[member]
        # With constants for the common samplings, the compiler unrolls an MCU.
        if h == 1 and v == 1:
            until_restart = store_member(planes, mcus, dc, member, 1, 1, wide)
        elif h == 2 and v == 1:
            until_restart = store_member(planes, mcus, dc, member, 2, 1, wide)
        elif h == 2 and v == 2:
            until_restart = store_member(planes, mcus, dc, member, 2, 2, wide)
        else:
            until_restart = store_member(planes, mcus, dc, member, h, v, wide)
        mcus.blocks += 64 * h * v
    dc.until_restart = until_restart


cdef baseline_void store_baseline(const Planes* planes, Stretch mcus, Predictor* dc) noexcept nogil:
    store_stretch(planes, mcus, dc, False)


cdef simd_void store_simd(const Planes* planes, Stretch mcus, Predictor* dc) noexcept nogil:
    store_stretch(planes, mcus, dc, True)


cdef void store_mcus(
    const Planes* planes, int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count, Predictor* dc
) noexcept nogil:
    """Move blocks from a lane that works in natural order to the planes.

    Predicting DC and clearing the lane's blocks cost next to nothing while this waits for memory.
    """
    cdef Py_ssize_t cols = planes.scan.mcu_cols
    cdef Stretch mcus = Stretch(blocks, first_mcu // cols, first_mcu % cols, 0)
    while mcu_count:
        mcus.count = min(mcu_count, cols - mcus.col)
        if use_simd():
            store_simd(planes, mcus, dc)
        else:
            store_baseline(planes, mcus, dc)
        mcu_count -= mcus.count
        mcus = Stretch(mcus.blocks + 64 * planes.scan.mcu_blocks * mcus.count, mcus.row + 1, 0, 0)


cdef inline void to_zigzag(int16_t* target, const int16_t* source) noexcept nogil:
    """Most of a block is zero, so look at four coefficients at a time."""
    cdef Py_ssize_t group, index
    cdef uint64_t four
    clear_block(target, False)
    for group in range(16):
        memcpy(&four, source + 4 * group, sizeof(four))
        if four:
            for index in range(4 * group, 4 * group + 4):
                target[zigzag_place[index]] = source[index]


cdef void gather_mcu(const Planes* planes, Py_ssize_t mcu, int16_t* blocks) noexcept nogil:
    """Write one MCU in zigzag order. A padding block repeats the nearest real one."""
    cdef const Scan* scan = planes.scan
    cdef const Plane* plane
    cdef Py_ssize_t member, y, x, row, col, mcu_row = mcu // scan.mcu_cols, mcu_col = mcu % scan.mcu_cols
    for member in range(scan.count):
        plane = &planes.plane[member]
        for y in range(scan.v[member]):
            row = min(mcu_row * scan.v[member] + y, plane.rows - 1)
            for x in range(scan.h[member]):
                col = min(mcu_col * scan.h[member] + x, plane.cols - 1)
                to_zigzag(blocks, plane.blocks + 64 * (row * plane.cols + col))
                blocks += 64


cdef void dequantize_plane(const Plane* plane, const uint16_t* quant) noexcept nogil:
    """Multiply by a table in zigzag order. Products that stand for pixels fit; others stop short of 2**15."""
    cdef int16_t steps[64]
    cdef int16_t highest[64]
    cdef int16_t lowest[64]
    cdef int16_t value
    cdef int16_t* block = plane.blocks
    cdef Py_ssize_t k
    for k in range(64):
        steps[k] = min(quant[zigzag_place[k]], INT16_MAX)
        highest[k] = INT16_MAX // max(steps[k], 1)
        lowest[k] = -highest[k]
    for _ in range(plane.rows * plane.cols):
        for k in range(64):
            value = min(block[k], highest[k])
            block[k] = max(value, lowest[k]) * steps[k]
        block += 64
