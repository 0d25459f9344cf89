# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The decoding loop of sequential scans: four lanes, each at its own place in the data, stepped in turn.

One lane would spend its time waiting for table lookups and for a mispredicted branch at each block's end.
A step has no such branch, and the lanes fill each other's waits. See docs/decoder.md.
"""

from libc.stdint cimport uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc
from libc.string cimport memcmp, memcpy

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg._huffman cimport LARGEST_SIZE, LONGEST_CODE, SIXTEEN_ZEROS, Definition, define_code, next_symbol
from dctbg.jpeg._bits cimport load, peek, rarely, signed_value, trailing_zeros
from dctbg.jpeg._steps cimport (
    ADVANCE, DC_TABLE, DC_TAG, FINISH, FIRST_ADVANCE, FIRST_VALUE, INDEX_BITS, LAST_BASE,
    PAIR_REACH, PAIR_TABLE, SINGLE_TABLE, build_steps,
)

from dctbg.jpeg.zigzag import ZIGZAG


cdef extern from *:
    """
    static inline Py_ssize_t dctbg_opaque(Py_ssize_t x) { __asm__ volatile("" : "+r"(x)); return x; }
    #define dctbg_keep_order() __asm__ volatile("" ::: "memory")
    """
    # Stops the compiler from sharing a sum between expressions, which would cost a register that lanes need.
    Py_ssize_t opaque "dctbg_opaque"(Py_ssize_t) noexcept nogil
    # Stops it from moving loads and stores past this point.
    void keep_order "dctbg_keep_order"() noexcept nogil

cdef uint8_t zigzag[64]
zigzag[:] = ZIGZAG.tolist()


cdef Lanes* new_lanes(bint in_natural_order) except NULL:
    """The caller frees `allocation`."""
    cdef void* allocation = calloc(1, sizeof(Lanes) + 63)
    if not allocation:
        raise MemoryError
    cdef Lanes* lanes = <Lanes*>((<uintptr_t>allocation + 63) & ~<uintptr_t>63)
    cdef Py_ssize_t index
    lanes.allocation = allocation
    lanes.by_places = in_natural_order
    for index in range(BUFFER):
        if in_natural_order or index >= PARKING:  # what parked lanes write must stay clear of whole blocks
            lanes.places[index] = (index & ~63) + zigzag[index & 63]
        else:
            lanes.places[index] = (index >> 6) * HEAD + min(index & 63, HEAD - 1)
    return lanes


cdef void keep_heads(Lanes* lanes, bint only) noexcept nogil:
    """Between scans, and not in natural order: whether to keep only heads, which take far less cache."""
    lanes.by_places, lanes.shift = only, HEAD_SHIFT * only


cdef int prepare(Lanes* lanes, const Scan* scan, Py_ssize_t restart_period) except -1:
    """Set up the tables for a scan. What is as in the scan before costs only a comparison."""
    cdef uint8_t codes_of[MAX_MCU_BLOCKS]
    cdef Py_ssize_t member, codes, block = 0, period = 64
    for member in range(scan.count):
        codes = 0
        while not (same(scan.dc[codes], scan.dc[member]) and same(scan.ac[codes], scan.ac[member])):
            codes += 1
        if codes == member:
            define_codes(lanes, codes, scan.dc[member], scan.ac[member])
        if codes:
            period = 64 * scan.mcu_blocks
        lanes.blocks_of[member] = scan.h[member] * scan.v[member]
        for _ in range(lanes.blocks_of[member]):
            codes_of[block] = codes
            block += 1
    lanes.data, lanes.members, lanes.mcu_size = lanes.coded.data, scan.count, 64 * block
    cdef bint same_periods = period == lanes.period and restart_period == lanes.restart_period
    if not same_periods or memcmp(codes_of, lanes.codes_of, block):
        lanes.period, lanes.restart_period = period, restart_period
        memcpy(lanes.codes_of, codes_of, block)
        assign_tables(lanes)
    return 0


cdef inline bint same(Definition one, Definition other) noexcept:
    return one.data == other.data and one.size == other.size


cdef int define_codes(Lanes* lanes, Py_ssize_t codes, Definition dc, Definition ac) except -1:
    cdef bint changed
    try:
        changed = define_code(&lanes.dc[codes], dc) | define_code(&lanes.ac[codes], ac)
    except BaseException:
        lanes.dc[codes].size = 0  # or the next scan might take stale steps for its own
        raise
    if changed:
        build_steps(&lanes.steps[codes * TABLE_KINDS * TABLE_SIZE], &lanes.dc[codes], &lanes.ac[codes])
    return 0


cdef void assign_tables(Lanes* lanes) noexcept:
    cdef Py_ssize_t index, k, kind, done = lanes.period
    for index in range(done):
        k = index & 63
        kind = DC_TABLE if k == 0 else PAIR_TABLE if k + PAIR_REACH < 64 else SINGLE_TABLE
        lanes.table_at[index] = (lanes.codes_of[index >> 6] * TABLE_KINDS + kind) * TABLE_SIZE
    while done < BUFFER:
        memcpy(&lanes.table_at[done], lanes.table_at, min(done, BUFFER - done) * sizeof(uint16_t))
        done *= 2
    index = lanes.restart_period
    while 0 < index < PARKING:
        lanes.table_at[index] = RESTART_TABLE * TABLE_SIZE
        index += lanes.restart_period


cdef baseline_void slow_step(Lanes* lanes, Py_ssize_t number) noexcept nogil:
    """Decode one symbol of any length, or pass a restart.

    A lane that has guessed its start meets nonsense and must go on, so damage does not stop a lane.
    Instead it skips the next block's DC, whose missing tag tells whoever uses that block.
    """
    cdef Cursor* at = &lanes.lane[number].at
    cdef Py_ssize_t table = lanes.table_at[at.filled] >> INDEX_BITS
    if table == RESTART_TABLE:
        if not restart(lanes.coded, &lanes.lane[number]):
            at.filled += 1
            return
        table = DC_TABLE

    cdef bint is_dc = at.filled & 63 == 0
    cdef const Code* code = &lanes.dc[table // TABLE_KINDS] if is_dc else &lanes.ac[table // TABLE_KINDS]
    cdef uint64_t window = peek(lanes.data, at.position)
    cdef unsigned int found = next_symbol(code, window)
    cdef int value, length = found >> 8, symbol = found & 255, size = symbol if is_dc else symbol & 15
    cdef Py_ssize_t block_end = (at.filled | 63) + 1
    if not found or size > LARGEST_SIZE:
        if is_dc:
            lanes.blocks[number][place(lanes, at.filled, lanes.by_places)] = DC_TAG
        at.position += LONGEST_CODE
        at.filled = block_end + 1
        return
    at.position += length + size
    if size or is_dc:
        at.filled += (symbol >> 4) + 1
        value = signed_value(window << length, size) + is_dc * DC_TAG
        lanes.blocks[number][place(lanes, at.filled - 1, lanes.by_places)] = <int16_t>value
    else:
        at.filled = min(at.filled + 16, block_end) if symbol == SIXTEEN_ZEROS else block_end


cdef inline bint restart(const Coded* coded, Lane* lane) noexcept nogil:
    """Jump to the next piece. Returns whether the lane had kept within its own."""
    cdef bint kept_within = lane.at.position <= coded.starts[lane.next_piece]
    lane.at.position = coded.starts[lane.next_piece]
    lane.next_piece = min(lane.next_piece + 1, coded.count)
    return kept_within


# A running lane's share of the registers.
cdef struct Registers:
    # The next bits, then a 1, then zeros: as many as it has moved on from the byte at the lane's position.
    size_t window
    Py_ssize_t last  # filled - 1, so that OR-ing 63 finishes a block
    Step next        # looked up a turn ahead, so that its stores know their addresses and hold up no load

cdef enum:
    WINDOW_BITS = 8 * sizeof(size_t)


cdef inline void load_window(Lanes* lanes, Py_ssize_t number, Registers* lane) noexcept nogil:
    cdef Py_ssize_t position = lanes.lane[number].at.position
    lane.window = (<size_t>(load(lanes.data + (position >> 3)) >> (64 - WINDOW_BITS)) | 1) << (position & 7)


cdef inline Py_ssize_t position(const Lanes* lanes, Py_ssize_t number, const Registers* lane) noexcept nogil:
    if WINDOW_BITS < 64:
        return lanes.lane[number].at.position
    return (lanes.lane[number].at.position & ~7) + trailing_zeros(lane.window)


cdef inline void look_up(const Lanes* lanes, Registers* lane) noexcept nogil:
    lane.next = lanes.steps[lanes.table_at[lane.last + 1] + (lane.window >> (WINDOW_BITS - INDEX_BITS))]


cdef inline Registers resume(Lanes* lanes, Py_ssize_t number) noexcept nogil:
    cdef Registers lane
    lane.last = lanes.lane[number].at.filled - 1
    load_window(lanes, number, &lane)
    look_up(lanes, &lane)
    return lane


cdef inline void suspend(Lanes* lanes, Py_ssize_t number, const Registers* lane) noexcept nogil:
    lanes.lane[number].at.position = position(lanes, number, lane)
    lanes.lane[number].at.filled = opaque(lane.last) + 1


cdef inline void step(
    Lanes* lanes, Py_ssize_t number, Registers* lane, bint by_places, bint reload
) noexcept nogil:
    cdef Step now = lane.next
    if rarely(now == 0):
        suspend(lanes, number, lane)
        slow_step(lanes, number)
        lane[0] = resume(lanes, number)
        return
    cdef Py_ssize_t first_place = place(lanes, opaque(lane.last + <uint8_t>(now >> FIRST_ADVANCE)), by_places)
    lane.last += <uint8_t>(now >> ADVANCE)
    cdef Py_ssize_t last_place = place(lanes, lane.last, by_places)
    cdef int last_value = (lane.window >> (-now & (WINDOW_BITS - 1))) + (now >> LAST_BASE)
    lane.last |= <uint32_t>now >> FINISH
    lane.window <<= now & (WINDOW_BITS - 1)
    if WINDOW_BITS < 64:  # a 32-bit window holds the bits of only one step
        lanes.lane[number].at.position += <uint8_t>now
        load_window(lanes, number, lane)
    elif reload:
        lanes.lane[number].at.position = position(lanes, number, lane)
        load_window(lanes, number, lane)
    look_up(lanes, lane)
    keep_order()  # loads that came after these stores would wait for their addresses
    lanes.blocks[number][first_place] = <int16_t>(now >> FIRST_VALUE)
    lanes.blocks[number][last_place] = <int16_t>last_value


cdef inline void step_all(Lanes* lanes, Registers* registers, bint by_places, bint reload) noexcept nogil:
    step(lanes, 0, &registers[0], by_places, reload)
    step(lanes, 1, &registers[1], by_places, reload)
    step(lanes, 2, &registers[2], by_places, reload)
    step(lanes, 3, &registers[3], by_places, reload)


cdef inline void run_alone(Lanes* lanes, Py_ssize_t number, bint by_places) noexcept nogil:
    cdef Registers lane = resume(lanes, number)
    for _ in range(BURST_ROUNDS * ROUND_STEPS):
        step(lanes, number, &lane, by_places, True)
    suspend(lanes, number, &lane)


cdef inline void run_burst(Lanes* lanes, bint by_places) noexcept nogil:
    cdef Registers registers[LANES]
    cdef Py_ssize_t number
    if WINDOW_BITS < 64:  # 32-bit CPUs have registers for only one lane at a time
        for number in range(LANES):
            run_alone(lanes, number, by_places)
        return
    registers[0] = resume(lanes, 0)
    registers[1] = resume(lanes, 1)
    registers[2] = resume(lanes, 2)
    registers[3] = resume(lanes, 3)
    for _ in range(BURST_ROUNDS):
        step_all(lanes, registers, by_places, False)
        step_all(lanes, registers, by_places, False)
        step_all(lanes, registers, by_places, True)
    suspend(lanes, 0, &registers[0])
    suspend(lanes, 1, &registers[1])
    suspend(lanes, 2, &registers[2])
    suspend(lanes, 3, &registers[3])


cdef baseline_void burst_baseline(Lanes* lanes) noexcept nogil:
    if lanes.by_places:
        run_burst(lanes, True)
    else:
        run_burst(lanes, False)


cdef simd_void burst_simd(Lanes* lanes) noexcept nogil:
    if lanes.by_places:
        run_burst(lanes, True)
    else:
        run_burst(lanes, False)


cdef void burst(Lanes* lanes) noexcept nogil:
    """Step every lane BURST_ROUNDS * ROUND_STEPS times, unchecked.

    Each lane that is not parked must be within the data and have at most CAPACITY filled. It then reads at
    most BURST_BITS / 8 + 8 < PADDING bytes past the data, and writes below PARKING.
    A parked lane decodes the padding into the end of its buffer.
    """
    cdef Cursor kept[LANES]
    cdef Py_ssize_t number
    for number in range(LANES):
        if lanes.lane[number].parked:
            kept[number] = lanes.lane[number].at
            lanes.lane[number].at = Cursor(lanes.coded.starts[lanes.coded.count], PARKING + 1)
    if use_simd():
        burst_simd(lanes)
    else:
        burst_baseline(lanes)
    for number in range(LANES):
        if lanes.lane[number].parked:
            lanes.lane[number].at = kept[number]


cdef inline bint step_towards(
    Lanes* lanes, Py_ssize_t number, Registers* lane, Cursor until, bint by_places, bint reload
) noexcept nogil:
    if position(lanes, number, lane) >= until.position or lane.last + 1 >= until.filled:
        return False
    step(lanes, number, lane, by_places, reload)
    return True


cdef inline void run_walk(Lanes* lanes, Py_ssize_t number, Cursor until, bint by_places) noexcept nogil:
    cdef Registers lane = resume(lanes, number)
    while (
        step_towards(lanes, number, &lane, until, by_places, False)
        and step_towards(lanes, number, &lane, until, by_places, False)
        and step_towards(lanes, number, &lane, until, by_places, True)
    ):
        pass
    suspend(lanes, number, &lane)


cdef baseline_void walk_baseline(Lanes* lanes, Py_ssize_t number, Cursor until) noexcept nogil:
    if lanes.by_places:
        run_walk(lanes, number, until, True)
    else:
        run_walk(lanes, number, until, False)


cdef void walk(Lanes* lanes, Py_ssize_t number, Cursor until) noexcept nogil:
    """Step one lane until it reaches either bound: at most one bit past the data, and at most CAPACITY."""
    walk_baseline(lanes, number, until)  # bound by latency, so newer instructions would not help
