# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Huffman codes, from the counts and symbols that define them (T.81, annex C)."""

from libc.string cimport memcmp, memcpy, memset

from dctbg.errors import CorruptJpegError


cdef int define_code(Code* code, Definition definition) except -1:
    """Make `code` follow a definition of 16 to 272 bytes. Returns whether that changed it."""
    if code.size == definition.size and memcmp(code.definition, definition.data, definition.size) == 0:
        return False
    code.size = 0
    memcpy(code.definition, definition.data, definition.size)
    memset(code.quick, 0, sizeof(code.quick))

    cdef Py_ssize_t length, count, first = 0, place = LONGEST_CODE
    for length in range(1, LONGEST_CODE + 1):
        count = code.definition[length - 1]
        if first + count > 1 << length or place + count > definition.size:
            raise CorruptJpegError("a Huffman table has more codes than their lengths allow")
        code.offset[length] = place - first
        code.limit[length] = (first + count) << (LONGEST_CODE - length)
        if length <= QUICK_BITS:
            list_quick_codes(code, length, first, count)
        else:
            list_tail_codes(code, length, first, count)
        place += count
        first = 2 * (first + count)
    code.size = definition.size
    return True


cdef void list_quick_codes(Code* code, Py_ssize_t length, Py_ssize_t first, Py_ssize_t count) noexcept:
    cdef Py_ssize_t index, spare = QUICK_BITS - length
    # first + count <= 1 << length, so the index stays below 1 << QUICK_BITS.
    for index in range(first << spare, (first + count) << spare):
        code.quick[index] = length << 8 | code.definition[code.offset[length] + (index >> spare)]


cdef void list_tail_codes(Code* code, Py_ssize_t length, Py_ssize_t first, Py_ssize_t count) noexcept:
    cdef Py_ssize_t word, top, spare = LONGEST_CODE - length
    cdef uint16_t found
    # first + count <= 1 << length, so top stays below 1 << LONGEST_CODE.
    for word in range(max(first, TAIL_START >> spare), first + count):
        found = length << 8 | code.definition[code.offset[length] + word]
        for top in range(word << spare, (word + 1) << spare):
            code.tail[top - TAIL_START] = found
