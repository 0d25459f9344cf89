from libc.stdint cimport int16_t, uint16_t, uint64_t

from dctbg.jpeg._dc cimport Predictor
from dctbg.jpeg._markers cimport MAX_COMPONENTS, Scan


# One component's blocks in natural order, without MCU padding.
cdef struct Plane:
    int16_t* blocks     # NULL if the component is not wanted
    uint64_t* nonzero   # in a progressive picture, by block: a bit for each AC coefficient that is not zero
    Py_ssize_t rows, cols

cdef struct Planes:
    Plane plane[MAX_COMPONENTS]
    const Scan* scan
    bint past_cache  # the planes are aligned, and too large to stay in cache

cdef void store_mcus(
    const Planes* planes, int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count, Predictor* dc
) noexcept nogil
cdef void gather_mcu(const Planes* planes, Py_ssize_t mcu, int16_t* blocks) noexcept nogil
cdef void dequantize_plane(const Plane* plane, const uint16_t* quant) noexcept nogil
