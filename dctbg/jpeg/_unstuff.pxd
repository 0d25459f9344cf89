from libc.stdint cimport uint8_t


cdef enum:
    # Zero bytes after the data, so that readers need check their position only now and then.
    PADDING = 512

# What came of decoding a stretch of coded data.
cdef enum Outcome:
    CLEAN
    CUT_SHORT
    DAMAGED

# A scan's coded data without stuffed zeros and markers, in the pieces into which restart markers cut it.
cdef struct Coded:
    uint8_t* data
    Py_ssize_t count        # of pieces
    Py_ssize_t* starts      # count + 1 positions, in bits; the last is the end
    uint8_t* numbers        # of the count - 1 restart markers, 0 to 7
    Py_ssize_t data_room, piece_room

cdef int reserve(Coded* coded, Py_ssize_t size, Py_ssize_t pieces) except -1
cdef void release(Coded* coded) noexcept
cdef Py_ssize_t unstuff(Coded* coded, const uint8_t* data, Py_ssize_t size, Py_ssize_t pieces) noexcept nogil
cdef bint numbered_in_order(const Coded* coded) noexcept nogil
