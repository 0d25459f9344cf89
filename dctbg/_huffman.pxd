from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t


cdef enum:
    LONGEST_CODE = 16
    QUICK_BITS = 8
    TAIL_SIZE = 512
    TAIL_START = (1 << LONGEST_CODE) - TAIL_SIZE  # the longest codes begin with many ones
    LARGEST_SIZE = 12  # bits in a coefficient; 8-bit pictures need 11
    SIXTEEN_ZEROS = 0xF0

# A table as its segment holds it. For a Huffman code: 16 counts, then up to 256 symbols.
cdef struct Definition:
    const uint8_t* data
    Py_ssize_t size

cdef struct Code:
    uint8_t definition[LONGEST_CODE + 256]
    Py_ssize_t size                   # of the definition; 0 until there is one
    uint16_t quick[1 << QUICK_BITS]   # by the next bits: length << 8 | symbol, or 0 for a longer code
    uint16_t tail[TAIL_SIZE]          # the same, for the 16-bit windows from TAIL_START on
    int32_t limit[LONGEST_CODE + 1]   # by length: the first 16-bit window that starts with no code this short
    int32_t offset[LONGEST_CODE + 1]  # by length: from a code to its symbol's place in the definition

cdef int define_code(Code* code, Definition definition) except -1


cdef inline unsigned int next_symbol(const Code* code, uint64_t window) noexcept nogil:
    """The code at the top of the window, as length << 8 | symbol; 0 if there is none."""
    cdef unsigned int found = code.quick[window >> (64 - QUICK_BITS)]
    if found:
        return found
    cdef int32_t top = <int32_t>(window >> (64 - LONGEST_CODE))
    cdef Py_ssize_t shorter, length = QUICK_BITS + 1
    if top >= code.limit[<int>LONGEST_CODE]:
        return 0
    if top >= TAIL_START:
        return code.tail[top - TAIL_START]
    for shorter in range(QUICK_BITS + 1, LONGEST_CODE):
        length += top >= code.limit[shorter]
    # limit[length - 1] <= top < limit[length], so this is one of the symbols counted for that length.
    return length << 8 | code.definition[code.offset[length] + (top >> (LONGEST_CODE - length))]
