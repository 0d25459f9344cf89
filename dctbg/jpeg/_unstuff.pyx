# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Taking stuffed zeros and restart markers out of a scan, so that decoding need not look for them."""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdlib cimport free, malloc
from libc.string cimport memchr, memcpy, memset

from dctbg.errors import JpegTooLargeError


cdef int reserve(Coded* coded, Py_ssize_t size, Py_ssize_t pieces) except -1:
    """Make room to unstuff `size` bytes into at most `pieces` pieces."""
    pieces = min(pieces, size // 2 + 1)  # a marker takes two bytes
    if coded.data and size <= coded.data_room and pieces <= coded.piece_room:
        return 0
    if size > PY_SSIZE_T_MAX // 8 - PADDING:
        raise JpegTooLargeError(f"{size:,} bytes are too many for a 32-bit machine")
    size, pieces = max(size + size // 4, coded.data_room), max(pieces, coded.piece_room)
    release(coded)
    coded.data = <uint8_t*>malloc(size + PADDING)
    coded.starts = <Py_ssize_t*>malloc((pieces + 1) * sizeof(Py_ssize_t))
    coded.numbers = <uint8_t*>malloc(pieces)
    if not (coded.data and coded.starts and coded.numbers):
        release(coded)
        raise MemoryError
    coded.data_room, coded.piece_room = size, pieces
    return 0


cdef void release(Coded* coded) noexcept:
    free(coded.data)
    free(coded.starts)
    free(coded.numbers)
    memset(coded, 0, sizeof(Coded))


cdef Py_ssize_t unstuff(Coded* coded, const uint8_t* data, Py_ssize_t size, Py_ssize_t pieces) noexcept nogil:
    """Copy up to the marker that ends the scan or its last piece. Returns the number of bytes read."""
    cdef const uint8_t* found
    cdef uint8_t* out = coded.data
    cdef Py_ssize_t plain, read = 0, written = 0, count = 1  # written <= read <= size
    cdef uint8_t marker
    coded.starts[0] = 0
    while read < size:
        found = <const uint8_t*>memchr(data + read, 0xFF, size - read)
        plain = found - (data + read) if found else size - read
        memcpy(out + written, data + read, plain)
        read += plain
        written += plain
        if size - read < 2:
            break
        marker = data[read + 1]
        if marker == 0:
            out[written] = 0xFF
            written += 1
            read += 2
        elif marker == 0xFF:  # fill
            read += 1
        elif marker & 0xF8 == 0xD0 and count < pieces:
            coded.starts[count] = 8 * written
            coded.numbers[count - 1] = marker & 7
            count += 1
            read += 2
        else:
            break
    coded.count = count
    coded.starts[count] = 8 * written
    memset(out + written, 0, PADDING)
    return read


cdef bint numbered_in_order(const Coded* coded) noexcept nogil:
    cdef Py_ssize_t index
    cdef uint8_t wrong = 0
    for index in range(coded.count - 1):
        wrong |= coded.numbers[index] ^ (<uint8_t>index & 7)
    return wrong == 0
