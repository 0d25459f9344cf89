from libc.stdint cimport int16_t, int64_t

from dctbg._huffman cimport Code
from dctbg.jpeg._lanes cimport Lanes
from dctbg.jpeg._markers cimport MAX_COMPONENTS, Picture
from dctbg.jpeg._planes cimport Planes
from dctbg.jpeg._sequential cimport Output
from dctbg.jpeg._unstuff cimport Coded, Outcome


cdef void discard(void* context, const int16_t* blocks, Py_ssize_t first, Py_ssize_t count) noexcept nogil

cdef class ScanReader:
    cdef Picture picture
    cdef Coded coded
    cdef Lanes* lanes
    cdef Code codes[MAX_COMPONENTS]  # of a progressive scan
    cdef bint is_cut  # or may be: the latest scan was followed by zeros, or did not reach its end

    cdef int begin(
        self, const Py_buffer* data, list metadata, int64_t max_pixels, int64_t max_bytes, bint partial
    ) except -1
    cdef int load(self, bint partial) except -1
    cdef void drop_zero_padding(self, const Planes* planes, bint partial) noexcept
    cdef bint try_ending(self, const Planes* planes, Py_ssize_t size) noexcept
    cdef int stream(self, Output output) except -1
    cdef int fill(self, Planes* planes) except -1
    cdef tuple salvage(self, Planes* planes)
    cdef Outcome fill_interval(
        self, Planes* planes, Py_ssize_t piece, Py_ssize_t interval, Py_ssize_t* reached
    ) noexcept nogil
