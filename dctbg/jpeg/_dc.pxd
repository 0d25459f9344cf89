# From the DC differences that lanes write to DC values (T.81, F.2.1.3.1).

from libc.stdint cimport int16_t

from dctbg._huffman cimport LARGEST_SIZE
from dctbg.jpeg._markers cimport MAX_COMPONENTS
from dctbg.jpeg._steps cimport DC_TAG


cdef struct Predictor:
    int last[MAX_COMPONENTS]            # by member of the scan: its latest DC value
    Py_ssize_t interval, until_restart  # in MCUs
    unsigned int seen                   # every `biased` difference so far, OR-ed together


cdef inline unsigned int biased(int16_t tagged) noexcept nogil:
    return tagged - DC_TAG + (1 << LARGEST_SIZE)


cdef inline bint all_tagged(unsigned int seen) noexcept nogil:
    """False if an AC value or a zero stood where a DC difference belongs."""
    return seen < 2 << LARGEST_SIZE
