from libc.stdint cimport int16_t

from dctbg.jpeg._lanes cimport Lanes
from dctbg.jpeg._markers cimport Scan
from dctbg.jpeg._planes cimport Planes
from dctbg.jpeg._unstuff cimport Outcome


ctypedef void (*Sink)(
    void* context, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil

# Where whole MCUs go: to the planes or, if that is NULL, to the sink.
cdef struct Output:
    const Planes* planes
    Sink sink
    void* context
    Py_ssize_t next_mcu

cdef Py_ssize_t restart_period(const Scan* scan) noexcept nogil
cdef Outcome decode_scan(Lanes* lanes, const Scan* scan, Output* output) noexcept nogil
cdef Outcome decode_piece(Lanes* lanes, Py_ssize_t piece, Py_ssize_t mcu_count, Output* output) noexcept nogil
