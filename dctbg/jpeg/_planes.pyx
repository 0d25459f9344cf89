# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Moving blocks between the order of a scan and whole planes."""

from libc.stdint cimport INT16_MAX, uint8_t

from dctbg._cpu cimport avx2_void, baseline_void, use_avx2
from dctbg.jpeg._blocks cimport clear_block, copy_block

from dctbg.jpeg.zigzag import ZIGZAG


cdef uint8_t zigzag[64]
zigzag[:] = ZIGZAG.tolist()


cdef inline void store_row(
    const Planes* planes, int16_t* blocks, Py_ssize_t mcu_row, Py_ssize_t mcu_col, Py_ssize_t count, bint wide
) noexcept nogil:
    """Store `count` MCUs that lie side by side. Padding blocks and unwanted planes are only cleared."""
    cdef const Scan* scan = planes.scan
    cdef Plane plane
    cdef Py_ssize_t member, h, v, x, row, col, cols, stride = 64 * scan.mcu_blocks
    cdef int16_t* source
    for member in range(scan.count):
        plane = planes.plane[scan.component[member]]
        h, v = scan.h[member], scan.v[member]
        for row in range(mcu_row * v, (mcu_row + 1) * v):
            cols = plane.cols if plane.blocks and row < plane.rows else 0
            source, x = blocks, 0
            for col in range(mcu_col * h, (mcu_col + count) * h):
                if col < cols:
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


cdef avx2_void store_avx2(const Planes* planes, int16_t* blocks, Py_ssize_t mcu, Py_ssize_t count) noexcept nogil:
    store(planes, blocks, mcu, count, True)


cdef void store_mcus(void* planes, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count) noexcept nogil:
    """The sink that fills planes, from lanes that work in natural order.

    It also clears the lanes' blocks, which costs next to nothing while it waits for the planes' memory.
    """
    if use_avx2():
        store_avx2(<Planes*>planes, <int16_t*>blocks, first_mcu, mcu_count)
    else:
        store_baseline(<Planes*>planes, <int16_t*>blocks, first_mcu, mcu_count)


cdef void gather_mcu(const Planes* planes, Py_ssize_t mcu, int16_t* blocks) noexcept nogil:
    """Write one MCU in zigzag order. A padding block repeats the nearest real one."""
    cdef const Scan* scan = planes.scan
    cdef const Plane* plane
    cdef const int16_t* source
    cdef Py_ssize_t member, y, x, row, col, k, mcu_row = mcu // scan.mcu_cols, mcu_col = mcu % scan.mcu_cols
    for member in range(scan.count):
        plane = &planes.plane[member]
        for y in range(scan.v[member]):
            row = min(mcu_row * scan.v[member] + y, plane.rows - 1)
            for x in range(scan.h[member]):
                col = min(mcu_col * scan.h[member] + x, plane.cols - 1)
                source = plane.blocks + 64 * (row * plane.cols + col)
                for k in range(64):
                    blocks[k] = source[zigzag[k]]
                blocks += 64


cdef void dequantize_plane(const Plane* plane, const uint16_t* quant) noexcept nogil:
    """Multiply by a table in zigzag order. Products fit in 16 bits if they stand for pixels; others saturate."""
    cdef uint16_t steps[64]
    cdef int16_t highest[64]
    cdef int16_t value
    cdef int16_t* block = plane.blocks
    cdef Py_ssize_t k
    for k in range(64):
        steps[zigzag[k]] = quant[k]
        highest[zigzag[k]] = INT16_MAX // max(quant[k], 1)
    for _ in range(plane.rows * plane.cols):
        for k in range(64):
            value = block[k]
            block[k] = (
                INT16_MAX if value > highest[k] else -INT16_MAX if value < -highest[k] else value * steps[k]
            )
        block += 64
