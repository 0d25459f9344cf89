from libc.stdint cimport int16_t, uint8_t, uint16_t

from dctbg._huffman cimport Code


cdef enum:
    INDEX_BITS = 10
    TABLE_SIZE = 1 << INDEX_BITS
    STEP_BITS = 14   # the most that a step takes from the window
    PAIR_REACH = 8   # the most that the first symbol of an AC pair advances
    DC_TAG = 0x4000  # added to every DC difference, so that a block whose DC was skipped shows

# What to do about the next one or two symbols. Only the second one's code and sign need lie within the index:
# its value is all the bits that the step takes, read as a number, plus a constant.
cdef struct Step:
    uint8_t bits            # 0 if the next symbol needs the slow way
    uint8_t first_advance
    uint8_t second_advance
    uint8_t finish          # 63 at the end of a block, else 0
    int16_t first_value
    uint16_t second_base

# The tables for one pair of codes.
cdef enum:
    DC_TABLE       # a DC symbol, and an AC symbol if it fits
    PAIR_TABLE     # one or two AC symbols
    SINGLE_TABLE   # one AC symbol: near a block's end, a second could belong to the next block
    TABLE_KINDS

cdef void build_steps(Step* tables, const Code* dc, const Code* ac) noexcept nogil
