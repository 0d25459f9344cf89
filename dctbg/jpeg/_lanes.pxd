from libc.stdint cimport int16_t, uint8_t, uint16_t

from dctbg._huffman cimport Code
from dctbg.jpeg._markers cimport MAX_COMPONENTS, MAX_MCU_BLOCKS, Scan
from dctbg.jpeg._steps cimport TABLE_KINDS, TABLE_SIZE, Step
from dctbg.jpeg._unstuff cimport Coded


cdef enum:
    LANES = 4
    ROUND_STEPS = 3    # steps on one load of the window: ROUND_STEPS * STEP_BITS <= 56
    BURST_ROUNDS = 16  # rounds between looks at where the lanes have got to
    # A step takes at most 16 + 12 bits and advances at most 65 coefficients.
    BURST_BITS = BURST_ROUNDS * ROUND_STEPS * 28
    BURST_BLOCKS = BURST_ROUNDS * ROUND_STEPS + 2

    # A lane's buffer, counted in coefficients. A burst may begin up to CAPACITY, or at PARKING.
    BUFFER = 1000 * 64
    PARKING = BUFFER - BURST_BLOCKS * 64
    CAPACITY = PARKING - BURST_BLOCKS * 64

    # A block's head is its first coefficients in zigzag order, and one last place for all the others.
    HEAD_SHIFT = 2
    HEAD = 64 >> HEAD_SHIFT

    RESTART_TABLE = MAX_COMPONENTS * TABLE_KINDS  # all zeros: sends a lane the slow way at each restart

cdef struct Cursor:
    Py_ssize_t position  # in the coded data, in bits
    Py_ssize_t filled    # coefficients in the lane's buffer

cdef struct Lane:
    Cursor at
    Py_ssize_t first       # where the MCUs begin that are not yet handed on; outside first:filled all is zero
    Py_ssize_t next_piece  # to which the lane jumps at a restart
    bint parked            # it sits out the bursts

# One block of memory, so that one register addresses all of it.
cdef struct Lanes:
    Step steps[(RESTART_TABLE + 1) * TABLE_SIZE]
    int16_t blocks[LANES][BUFFER]
    uint16_t table_at[BUFFER]  # by coefficients filled: where in `steps` the next table begins
    uint16_t places[BUFFER]    # by coefficient: where it goes in natural order, or else among the heads
    Lane lane[LANES]
    Code dc[MAX_COMPONENTS]
    Code ac[MAX_COMPONENTS]
    const Coded* coded
    const uint8_t* data        # coded.data
    bint by_places             # or else each coefficient goes to its own index
    int shift                  # from a count of coefficients to the room that they take: 0 or HEAD_SHIFT

    Py_ssize_t mcu_size        # in coefficients
    Py_ssize_t period          # after how many coefficients the same tables come round again
    Py_ssize_t restart_period  # in coefficients, if lanes pass restarts by themselves; else 0
    Py_ssize_t members         # components in the scan
    Py_ssize_t blocks_of[MAX_COMPONENTS]  # their blocks in an MCU
    uint8_t codes_of[MAX_MCU_BLOCKS]   # by block of an MCU: which codes it uses
    void* allocation

cdef Lanes* new_lanes(bint in_natural_order) except NULL
cdef void keep_heads(Lanes* lanes, bint only) noexcept nogil
cdef int prepare(Lanes* lanes, const Scan* scan, Py_ssize_t restart_period) except -1
cdef void burst(Lanes* lanes) noexcept nogil
cdef void walk(Lanes* lanes, Py_ssize_t number, Cursor until) noexcept nogil


cdef inline int16_t* block_at(Lanes* lanes, Py_ssize_t number, Py_ssize_t filled) noexcept nogil:
    """The block that a lane begins once it has filled whole blocks of that many coefficients."""
    return &lanes.blocks[number][filled >> lanes.shift]


cdef inline Py_ssize_t place(const Lanes* lanes, Py_ssize_t index, bint by_places) noexcept nogil:
    return lanes.places[index] if by_places else index
