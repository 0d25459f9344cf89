# Reading bits from unstuffed data. A reader's whole state is a position, counted in bits.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy


cdef extern from *:
    """
    #if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    #error "dctbg needs a little-endian CPU"
    #endif
    """
    uint64_t swap_bytes "__builtin_bswap64"(uint64_t) noexcept nogil
    int trailing_zeros "__builtin_ctzll"(uint64_t) noexcept nogil
    bint rarely "unlikely"(bint) noexcept nogil


cdef inline uint64_t load(const uint8_t* data) noexcept nogil:
    """Eight bytes, the first at the top."""
    cdef uint64_t word
    memcpy(&word, data, 8)
    return swap_bytes(word)


cdef inline uint64_t peek(const uint8_t* data, Py_ssize_t position) noexcept nogil:
    """At least 57 bits from `position` on, the first at the top."""
    return load(data + (position >> 3)) << (position & 7)


cdef inline uint64_t top_bits(uint64_t window, int count) noexcept nogil:
    """The first 0 to 63 bits."""
    return window >> 1 >> (63 - count)


cdef inline int signed_value(uint64_t window, int size) noexcept nogil:
    """The coefficient in the first `size` bits; it is negative if they begin with 0 (T.81, F.2.2.1)."""
    cdef int if_negative = <int>(window >> 63) - 1
    return <int>top_bits(window, size) - (if_negative & ((1 << size) - 1))
