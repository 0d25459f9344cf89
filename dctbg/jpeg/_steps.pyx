# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Tables that decode up to two symbols in one lookup.

They are built with whole steps as 64-bit words, since some cameras send new codes with every frame.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memset

from dctbg._cpu cimport avx2_void, baseline_void, use_avx2
from dctbg._huffman cimport LARGEST_SIZE, SIXTEEN_ZEROS


cdef extern from *:
    """
    typedef uint64_t __attribute__((may_alias)) dctbg_step_word;
    """
    ctypedef uint64_t Word "dctbg_step_word"

# Where the fields of a Step lie in a word.
cdef enum:
    FIRST_ADVANCE = 8
    SECOND_ADVANCE = 16
    FINISH = 24
    FIRST_VALUE = 32
    SECOND_BASE = 48


cdef inline Word field(Py_ssize_t value, int place) noexcept nogil:
    return <Word><uint16_t>value << place


cdef inline void fill(Word* table, Py_ssize_t count, Word step) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        table[index] = step


cdef inline void list_singles(Word* table, const Code* code, bint is_dc) noexcept nogil:
    """Steps of one symbol. The second value overwrites the first, which is free to hold the index bits used."""
    cdef Py_ssize_t length, word, first, symbol, size, span, base
    cdef Word step
    memset(table, 0, TABLE_SIZE * sizeof(Word))
    for length in range(1, INDEX_BITS + 1):
        span = 1 << (INDEX_BITS - length)
        first = code.limit[length - 1] >> (16 - length)
        # A code is below 1 << length, so its span ends within the table.
        for word in range(first, first + code.definition[length - 1]):
            symbol = code.definition[code.offset[length] + word]
            size = symbol if is_dc else symbol & 15
            if size > LARGEST_SIZE or length + size > STEP_BITS or symbol == SIXTEEN_ZEROS:
                continue
            base = (DC_TAG if is_dc else 0) - (word << size)
            step = length + size + field(length + (size > 0), FIRST_VALUE)
            if size == 0:
                step += field(1, FIRST_ADVANCE) + field(0 if is_dc else 63, FINISH)
                fill(table + word * span, span, step + field(base, SECOND_BASE))
            elif span > 1:
                step += field(1 + (symbol >> 4), FIRST_ADVANCE)
                fill(table + word * span, span // 2, step + field(base + 1 - (1 << size), SECOND_BASE))
                fill(table + word * span + span // 2, span // 2, step + field(base, SECOND_BASE))


cdef inline void list_seconds(Word* seconds, const Word* singles) noexcept nogil:
    """At `(1 << room) + index`: the second half of a step with `room` index bits left, or 0 if none fits."""
    cdef Py_ssize_t room, index, taken
    cdef Word single, second
    for room in range(INDEX_BITS):
        taken = INDEX_BITS - room
        for index in range(1 << room):
            single = singles[index << taken]
            second = (single & ~(field(255, FIRST_ADVANCE) | field(-1, FIRST_VALUE))) | (single & 0xFF00) << 8
            seconds[(1 << room) + index] = second & -<Word>(
                (<uint16_t>(single >> FIRST_VALUE) <= room) & (<uint8_t>single <= STEP_BITS - taken)
            )


cdef inline void add_seconds(Word* table, const Word* singles, const Word* seconds) noexcept nogil:
    """Copy `singles` to `table`, which may be the same, with a second symbol wherever one fits."""
    cdef Py_ssize_t start = 0, index, bits, span
    cdef Word single, first, second, taken
    while start < TABLE_SIZE:
        single = singles[start]
        bits = <uint8_t>single
        if not 0 < bits < INDEX_BITS:
            table[start] = single
            start += 1
            continue
        # The symbol fills an aligned span of the table, so the span ends within it.
        span = 1 << (INDEX_BITS - bits)
        if <uint8_t>(single >> FINISH) or <uint8_t>(single >> FIRST_ADVANCE) > PAIR_REACH:
            fill(table + start, span, single)
        else:
            taken = start >> (INDEX_BITS - bits)
            first = <uint16_t>single + field((single >> SECOND_BASE) + taken, FIRST_VALUE)
            for index in range(span):
                second = seconds[span + index]
                second = first + second - (taken << SECOND_BASE << (second & 63)) if second else single
                table[start + index] = second
        start += span


cdef inline void build(Word* tables, const Code* dc, const Code* ac) noexcept nogil:
    cdef Word seconds[TABLE_SIZE]
    cdef Word* singles = tables + SINGLE_TABLE * TABLE_SIZE
    cdef Word* openers = tables + DC_TABLE * TABLE_SIZE
    list_singles(singles, ac, False)
    list_singles(openers, dc, True)
    list_seconds(seconds, singles)
    add_seconds(tables + PAIR_TABLE * TABLE_SIZE, singles, seconds)
    add_seconds(openers, openers, seconds)


cdef baseline_void build_baseline(Word* tables, const Code* dc, const Code* ac) noexcept nogil:
    build(tables, dc, ac)


cdef avx2_void build_avx2(Word* tables, const Code* dc, const Code* ac) noexcept nogil:
    build(tables, dc, ac)


cdef void build_steps(Step* tables, const Code* dc, const Code* ac) noexcept nogil:
    """Fill TABLE_KINDS tables, which are aligned to 8 bytes."""
    if use_avx2():
        build_avx2(<Word*>tables, dc, ac)
    else:
        build_baseline(<Word*>tables, dc, ac)
