# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Moving blocks between the order of a scan and whole planes."""

from libc.stdint cimport INT16_MAX, uint8_t
from libc.string cimport memcpy

from dctbg._cpu cimport avx2_void, baseline_void, use_avx2
from dctbg.jpeg._blocks cimport clear_block, copy_block, copy_block_past_cache

from dctbg.jpeg.zigzag import ZIGZAG


cdef uint8_t zigzag_place[64]  # by natural index
zigzag_place[:] = ZIGZAG.argsort().tolist()


cdef inline void store_row(
    const Planes* planes, int16_t* blocks, Py_ssize_t mcu_row, Py_ssize_t mcu_col, Py_ssize_t count, bint wide
) noexcept nogil:
    """Store `count` MCUs that lie side by side. Padding blocks and unwanted planes are only cleared."""
    cdef const Scan* scan = planes.scan
    cdef Plane plane
    cdef Py_ssize_t member, h, v, x, row, col, cols, stride = 64 * scan.mcu_blocks
    cdef int16_t* source
    cdef bint past_cache = planes.past_cache
    for member in range(scan.count):
        plane = planes.plane[scan.component[member]]
        h, v = scan.h[member], scan.v[member]
        for row in range(mcu_row * v, (mcu_row + 1) * v):
            cols = plane.cols if plane.blocks and row < plane.rows else 0
            source, x = blocks, 0
            for col in range(mcu_col * h, (mcu_col + count) * h):
                if col < cols and past_cache:
                    copy_block_past_cache(plane.blocks + 64 * (row * cols + col), source + 64 * x)
                elif col < cols:
                    copy_block(plane.blocks + 64 * (row * cols + col), source + 64 * x, wide)
                clear_block(source + 64 * x, wide)
                x += 1
                if x == h:
                    source, x = source + stride, 0
            blocks += 64 * h


cdef inline void store(
    const Planes* planes, int16_t* blocks, Py_ssize_t mcu, Py_ssize_t count, bint wide
) noexcept nogil:
    cdef Py_ssize_t across, cols = planes.scan.mcu_cols, row = mcu // cols, col = mcu % cols
    while count:
        across = min(count, cols - col)
        store_row(planes, blocks, row, col, across, wide)
        blocks += 64 * planes.scan.mcu_blocks * across
        count -= across
        row, col = row + 1, 0


cdef baseline_void store_baseline(
    const Planes* planes, int16_t* blocks, Py_ssize_t mcu, Py_ssize_t count
) noexcept nogil:
    store(planes, blocks, mcu, count, False)


cdef avx2_void store_avx2(
    const Planes* planes, int16_t* blocks, Py_ssize_t mcu, Py_ssize_t count
) noexcept nogil:
    store(planes, blocks, mcu, count, True)


cdef void store_mcus(
    void* planes, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil:
    """The sink that fills planes, from lanes that work in natural order.

    It also clears the lanes' blocks, which costs next to nothing while it waits for the planes' memory.
    """
    if use_avx2():
        store_avx2(<Planes*>planes, <int16_t*>blocks, first_mcu, mcu_count)
    else:
        store_baseline(<Planes*>planes, <int16_t*>blocks, first_mcu, mcu_count)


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
