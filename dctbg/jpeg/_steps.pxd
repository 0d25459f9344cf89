from libc.stdint cimport uint64_t

from dctbg._huffman cimport Code


cdef extern from *:
    """
    /* Small ARM cores stall on every miss, so there the four busy tables fit a 32 kB cache. */
    #if defined(__x86_64__)
    #define DCTBG_INDEX_BITS 11
    #else
    #define DCTBG_INDEX_BITS 10
    #endif
    """
    enum:
        INDEX_BITS "DCTBG_INDEX_BITS"

cdef enum:
    TABLE_SIZE = 1 << INDEX_BITS
    STEP_BITS = 18   # the most that a step takes from the window
    PAIR_REACH = 8   # the most that the first symbol of an AC pair advances
    DC_TAG = 0x4000  # added to every DC difference, so that a block whose DC was skipped shows

# What to do about the next one or two symbols; 0 if the next one needs the slow way. Only the last symbol's
# code and sign need lie within the index: its value is all the bits taken, read as a number, plus a constant.
ctypedef uint64_t Step

# Where a step's fields begin.
cdef enum:
    BITS_TAKEN = 0
    ADVANCE = 8         # in coefficients, for both symbols together
    FIRST_ADVANCE = 16
    FINISH = 24         # 63 at the end of a block, else 0
    FIRST_VALUE = 32
    LAST_BASE = 48

# The tables for one pair of codes.
cdef enum:
    DC_TABLE       # a DC symbol, and an AC symbol if it fits
    PAIR_TABLE     # one or two AC symbols
    SINGLE_TABLE   # one AC symbol: near a block's end, a second could belong to the next block
    TABLE_KINDS

cdef void build_steps(Step* tables, const Code* dc, const Code* ac) noexcept nogil
