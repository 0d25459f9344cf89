# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Tables that decode up to two symbols in one lookup.

Some cameras send new codes with every frame, so building them is itself a hot loop.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg._huffman cimport LARGEST_SIZE, SIXTEEN_ZEROS


cdef inline Step field(Py_ssize_t value, int place) noexcept nogil:
    return <Step><uint16_t>value << place


cdef inline Step advance(Py_ssize_t count) noexcept nogil:
    return field(count, ADVANCE) + field(count, FIRST_ADVANCE)


cdef inline void fill(Step* table, Py_ssize_t count, Step step) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        table[index] = step


cdef inline void list_singles(Step* table, const Code* code, bint is_dc) noexcept nogil:
    """Steps of one symbol. Its value overwrites FIRST_VALUE, which is free to hold the index bits needed."""
    cdef Py_ssize_t length, word, first, symbol, size, span, base
    cdef Step step
    memset(table, 0, TABLE_SIZE * sizeof(Step))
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
                step += advance(1) + field(0 if is_dc else 63, FINISH)
                fill(table + word * span, span, step + field(base, LAST_BASE))
            elif span > 1:
                step += advance(1 + (symbol >> 4))
                fill(table + word * span, span // 2, step + field(base + 1 - (1 << size), LAST_BASE))
                fill(table + word * span + span // 2, span // 2, step + field(base, LAST_BASE))


# The second halves of steps, by the index bits that a first symbol leaves; 0 where none fits.
cdef struct Seconds:
    const Step* singles
    unsigned int listed     # has the bit `span` set once steps[span:2 * span] are filled in
    Step steps[TABLE_SIZE]


cdef inline const Step* seconds_after(Seconds* seconds, Py_ssize_t taken) noexcept nogil:
    cdef Py_ssize_t index, room = INDEX_BITS - taken, span = 1 << room
    cdef Step single, fits
    if not seconds.listed & span:
        seconds.listed |= span
        for index in range(span):
            single = seconds.singles[index << taken]
            fits = (<uint16_t>(single >> FIRST_VALUE) <= room) & (<uint8_t>single <= STEP_BITS - taken)
            single &= ~(field(255, FIRST_ADVANCE) | field(-1, FIRST_VALUE))
            seconds.steps[span + index] = single & -fits
    return &seconds.steps[span]


cdef inline void add_seconds(Step* table, const Step* singles, Seconds* seconds) noexcept nogil:
    """Copy `singles` to `table`, which may be the same, with a second symbol wherever one fits."""
    cdef const Step* following
    cdef Py_ssize_t start = 0, index, bits, span
    cdef Step single, first, second, taken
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
            first = <uint32_t>single + field((single >> LAST_BASE) + taken, FIRST_VALUE)
            following = seconds_after(seconds, bits)
            for index in range(span):
                second = following[index]
                second = first + second - (taken << LAST_BASE << (second & 63)) if second else single
                table[start + index] = second
        start += span


cdef inline void build(Step* tables, const Code* dc, const Code* ac) noexcept nogil:
    cdef Seconds seconds
    cdef Step* singles = tables + SINGLE_TABLE * TABLE_SIZE
    cdef Step* openers = tables + DC_TABLE * TABLE_SIZE
    list_singles(singles, ac, False)
    list_singles(openers, dc, True)
    seconds.singles, seconds.listed = singles, 0
    add_seconds(tables + PAIR_TABLE * TABLE_SIZE, singles, &seconds)
    add_seconds(openers, openers, &seconds)


cdef baseline_void build_baseline(Step* tables, const Code* dc, const Code* ac) noexcept nogil:
    build(tables, dc, ac)


cdef simd_void build_simd(Step* tables, const Code* dc, const Code* ac) noexcept nogil:
    build(tables, dc, ac)


cdef void build_steps(Step* tables, const Code* dc, const Code* ac) noexcept nogil:
    """Fill TABLE_KINDS tables."""
    if use_simd():
        build_simd(tables, dc, ac)
    else:
        build_baseline(tables, dc, ac)
