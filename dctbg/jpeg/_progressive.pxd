from dctbg._huffman cimport Code
from dctbg.jpeg._planes cimport Planes
from dctbg.jpeg._unstuff cimport Coded, Outcome


cdef Outcome decode_band(
    const Planes* planes, const Code* codes, const Coded* coded, Py_ssize_t piece,
    Py_ssize_t* mcu, Py_ssize_t stop, bint trial,
) noexcept nogil
