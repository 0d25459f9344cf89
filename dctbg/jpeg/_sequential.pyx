# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Sharing a sequential scan among the lanes, and handing on what they decode in order.

Where restarts come often, each lane takes a run of intervals. Elsewhere all lanes but the first start at a
guess. Huffman codes soon fall into step by themselves, and a lane counts only from a point at which the
lane before it arrives in the same state, so the result is exact.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.jpeg._blocks cimport clear_values
from dctbg.jpeg._dc cimport Predictor, all_tagged, biased
from dctbg.jpeg._lanes cimport (
    BURST_BITS, BURST_BLOCKS, CAPACITY, LANES, Cursor, Lane, block_at, burst, place, walk
)
from dctbg.jpeg._markers cimport MAX_COMPONENTS, MAX_MCU_BLOCKS, divide_up
from dctbg.jpeg._planes cimport store_mcus
from dctbg.jpeg._steps cimport DC_TAG
from dctbg.jpeg._unstuff cimport CLEAN, CUT_SHORT, DAMAGED, Coded


cdef enum:
    STRIP = 96 * 64             # coefficients handed on at a time: they stay in the first-level cache
    GUESSED_SHARE = 360 * 64    # coefficients that a lane should get in one race
    RESTART_SHARE = 192 * 64    # fewer, as no work is lost in joining
    LARGEST_SHARE = 8 * 8192    # in bits
    SMALLEST_SHARE = 8 * 96
    TRAIL = 512                 # bursts in one race, at most

# A stretch of MCUs on its way to the output.
cdef struct Job:
    Lanes* lanes
    Output* output
    Py_ssize_t end            # of the data, in bits
    Py_ssize_t mcus_left
    Predictor dc
    Outcome outcome

# The states through which a lane has passed.
cdef struct Trail:
    Py_ssize_t count
    Cursor marks[TRAIL]


cdef Py_ssize_t restart_period(const Scan* scan) noexcept nogil:
    """The coefficients in an interval, if intervals are short and many enough to deal out whole; else 0."""
    cdef Py_ssize_t blocks = scan.interval * scan.mcu_blocks
    return 64 * blocks if blocks <= CAPACITY // 64 and scan.mcu_count > (LANES - 1) * scan.interval else 0


cdef Outcome decode_scan(Lanes* lanes, const Scan* scan, Output* output) noexcept nogil:
    """Decode a scan that has one piece for each interval."""
    cdef Py_ssize_t piece, pieces = lanes.coded.count
    cdef Outcome outcome = CLEAN
    if lanes.restart_period:
        return deal_intervals(lanes, scan, output)
    for piece in range(pieces):
        outcome = decode_piece(lanes, piece, min(scan.interval, scan.mcu_count - output.next_mcu), output)
        if outcome != CLEAN:
            return outcome if piece == pieces - 1 else DAMAGED
    return outcome


# Handing on


cdef inline Job new_job(
    Lanes* lanes, Output* output, Py_ssize_t end, Py_ssize_t mcu_count, Py_ssize_t interval
) noexcept nogil:
    cdef Job job
    memset(&job, 0, sizeof(Job))
    job.lanes, job.output, job.end, job.mcus_left = lanes, output, end, mcu_count
    job.dc.interval = job.dc.until_restart = interval
    return job


cdef inline bint is_open(const Job* job) noexcept nogil:
    return job.mcus_left > 0 and job.outcome == CLEAN


cdef inline bint nears_end(const Job* job, Py_ssize_t position) noexcept nogil:
    """Whether a burst from here might run past the data."""
    return position > job.end - BURST_BITS


cdef inline void integrate(
    Job* job, int16_t* block, Py_ssize_t mcu_count, Py_ssize_t members, Py_ssize_t luma_blocks
) noexcept nogil:
    """Unless `luma_blocks` is 0, the first member has that many blocks in an MCU, and the others one."""
    cdef Py_ssize_t member, blocks, block_size = 64 >> job.lanes.shift, until_restart = job.dc.until_restart
    cdef unsigned int seen = job.dc.seen
    cdef int last[MAX_COMPONENTS]
    for member in range(members):
        last[member] = job.dc.last[member]
    for _ in range(mcu_count):
        for member in range(members):
            blocks = job.lanes.blocks_of[member] if not luma_blocks else 1 if member else luma_blocks
            for _block in range(blocks):
                seen |= biased(block[0])
                last[member] += block[0] - DC_TAG
                block[0] = <int16_t>last[member]
                block += block_size
        until_restart -= 1
        if until_restart == 0:
            until_restart = job.dc.interval
            for member in range(members):
                last[member] = 0
    job.dc.seen, job.dc.until_restart = seen, until_restart
    for member in range(members):
        job.dc.last[member] = last[member]


cdef baseline_void add_predictions(Job* job, int16_t* blocks, Py_ssize_t mcu_count) noexcept nogil:
    """Turn DC differences into values."""
    cdef const Lanes* lanes = job.lanes
    cdef bint has_plain_chroma = lanes.members == 3 and lanes.blocks_of[1] == lanes.blocks_of[2] == 1
    # With constants for the common samplings, the compiler unrolls an MCU.
    if lanes.members == 1:
        integrate(job, blocks, mcu_count, 1, 1)
    elif has_plain_chroma and lanes.blocks_of[0] == 1:
        integrate(job, blocks, mcu_count, 3, 1)
    elif has_plain_chroma and lanes.blocks_of[0] == 2:
        integrate(job, blocks, mcu_count, 3, 2)
    elif has_plain_chroma and lanes.blocks_of[0] == 4:
        integrate(job, blocks, mcu_count, 3, 4)
    else:
        integrate(job, blocks, mcu_count, lanes.members, 0)


cdef baseline_void clear_baseline(int16_t* blocks, Py_ssize_t count) noexcept nogil:
    clear_values(blocks, count, False)


cdef simd_void clear_simd(int16_t* blocks, Py_ssize_t count) noexcept nogil:
    clear_values(blocks, count, True)


cdef inline void clear(const Lanes* lanes, int16_t* blocks, Py_ssize_t count) noexcept nogil:
    """Set whole blocks to zero: `count` coefficients."""
    if use_simd():
        clear_simd(blocks, count >> lanes.shift)
    else:
        clear_baseline(blocks, count >> lanes.shift)


cdef void send(Job* job, int16_t* blocks, Py_ssize_t mcu_count) noexcept nogil:
    """Give a strip to the output, and clear its place. A sink gets no strip that is known to be damaged."""
    cdef Output* output = job.output
    if output.planes:
        store_mcus(output.planes, blocks, output.next_mcu, mcu_count, &job.dc)
    else:
        add_predictions(job, blocks, mcu_count)
        if all_tagged(job.dc.seen):
            output.sink(output.context, blocks, output.next_mcu, mcu_count)
        clear(job.lanes, blocks, mcu_count * job.lanes.mcu_size)
    output.next_mcu += mcu_count


cdef void hand_on(Job* job, Py_ssize_t number, Py_ssize_t limit) noexcept nogil:
    """Send a lane's whole MCUs below `limit` to the output."""
    cdef Lane* lane = &job.lanes.lane[number]
    cdef Py_ssize_t mcu_size = job.lanes.mcu_size, strip = (STRIP << job.lanes.shift) // mcu_size
    cdef Py_ssize_t count, stop, ready = min((limit - lane.first) // mcu_size, job.mcus_left)
    while ready > 0 and job.outcome == CLEAN:
        count = min(ready, strip)
        stop = lane.first + count * mcu_size
        if stop < lane.at.filled:
            # Damage in a block shows in the tag of the next one.
            job.dc.seen |= biased(block_at(job.lanes, number, stop)[0])
        send(job, block_at(job.lanes, number, lane.first), count)
        if not all_tagged(job.dc.seen):
            job.outcome = DAMAGED
        lane.first = stop
        job.mcus_left -= count
        ready -= count


cdef inline Py_ssize_t whole_blocks(Py_ssize_t coefficients) noexcept nogil:
    return (coefficients + 63) & ~63


cdef void wipe(Lanes* lanes, Py_ssize_t number) noexcept nogil:
    cdef Lane* lane = &lanes.lane[number]
    clear(lanes, block_at(lanes, number, lane.first), whole_blocks(lane.at.filled) - lane.first)
    lane.first = lane.at.filled = 0


# Lanes that start at restarts


cdef Outcome deal_intervals(Lanes* lanes, const Scan* scan, Output* output) noexcept nogil:
    cdef const Coded* coded = lanes.coded
    cdef Job job = new_job(lanes, output, coded.starts[coded.count], scan.mcu_count, scan.interval)
    cdef Py_ssize_t goals[LANES]
    cdef Py_ssize_t number, piece = 0
    while is_open(&job):
        piece = deal(&job, piece, goals)
        run_to_goals(&job, goals)
        for number in range(LANES):
            if goals[number] and job.outcome == CLEAN:
                finish_intervals(&job, number, goals[number])
            wipe(lanes, number)
    return job.outcome


cdef Py_ssize_t deal(Job* job, Py_ssize_t piece, Py_ssize_t* goals) noexcept nogil:
    """Give the lanes runs of about equal bits, from `piece` on. Returns the first piece left over."""
    cdef Lanes* lanes = job.lanes
    cdef const Py_ssize_t* starts = lanes.coded.starts
    cdef Py_ssize_t pieces = lanes.coded.count, period = lanes.restart_period
    cdef Py_ssize_t races = divide_up(pieces - piece, LANES * max(RESTART_SHARE // period, 1))
    cdef Py_ssize_t stop = min(piece + max(divide_up(pieces - piece, races), LANES), pieces)
    cdef Py_ssize_t number, first, most, target, mcus_left = job.mcus_left, mcu_count
    for number in range(LANES):
        first = piece
        most = min(first + CAPACITY // period, stop)  # so a goal is at most CAPACITY
        target = starts[first] + (starts[stop] - starts[first]) // (LANES - number)
        piece = min(first + 1, most)
        while piece < most and starts[piece + 1] - target <= target - starts[piece]:
            piece += 1
        mcu_count = min((piece - first) * job.dc.interval, mcus_left)
        mcus_left -= mcu_count
        goals[number] = mcu_count * lanes.mcu_size
        lanes.lane[number] = Lane(Cursor(starts[first], 0), 0, min(first + 1, pieces), False)
    return piece


cdef void run_to_goals(Job* job, const Py_ssize_t* goals) noexcept nogil:
    """Run each lane past the restart at its goal. No restart guards the scan's end, so stop short of that."""
    cdef const Coded* coded = job.lanes.coded
    cdef Lane* lane
    cdef Py_ssize_t number, running, landing, jumps = 64 * BURST_BLOCKS // job.lanes.restart_period
    while True:
        running = 0
        for number in range(LANES):
            lane = &job.lanes.lane[number]
            landing = coded.starts[min(lane.next_piece + jumps, coded.count - 1)]  # the furthest in one burst
            lane.parked = (
                not goals[number] or lane.at.filled > goals[number]
                or nears_end(job, max(lane.at.position, landing))
            )
            running += not lane.parked
        if running < 2:
            return
        burst(job.lanes)


cdef void finish_intervals(Job* job, Py_ssize_t number, Py_ssize_t goal) noexcept nogil:
    cdef Lane* lane = &job.lanes.lane[number]
    cdef const Coded* coded = job.lanes.coded
    walk(job.lanes, number, Cursor(job.end + 1, goal))
    if lane.at.filled <= goal and lane.at.position > coded.starts[lane.next_piece]:
        job.outcome = CUT_SHORT if lane.next_piece == coded.count else DAMAGED
    else:
        hand_on(job, number, min(goal, lane.at.filled))


# Lanes that start at a guess


cdef Outcome decode_piece(
    Lanes* lanes, Py_ssize_t piece, Py_ssize_t mcu_count, Output* output
) noexcept nogil:
    """Decode one interval, with lanes prepared for no restarts. If cut short, its whole MCUs come out."""
    cdef Job job = new_job(lanes, output, lanes.coded.starts[piece + 1], mcu_count, mcu_count)
    cdef Trail trails[LANES]
    cdef Py_ssize_t number, leader, share
    lanes.lane[0].at.position = lanes.coded.starts[piece]
    while is_open(&job):
        share = choose_share(&job)
        if share < SMALLEST_SHARE:
            advance(&job, 0, job.end + 1)
            break
        race(&job, share, trails)
        leader = 0
        for number in range(1, LANES):
            if catch_up(&job, leader, &trails[number], number):
                wipe(lanes, leader)
                leader = number
            else:
                wipe(lanes, number)
        if lanes.lane[leader].at.position > job.end - BURST_BITS - LANES * SMALLEST_SHARE:
            advance(&job, leader, job.end + 1)
        rewind(&job, leader, 0)
    wipe(lanes, 0)
    return job.outcome


cdef Py_ssize_t choose_share(const Job* job) noexcept nogil:
    """Bits for each lane, such that the rest of the data takes a whole number of races."""
    cdef Py_ssize_t bits = job.end - BURST_BITS - job.lanes.lane[0].at.position
    if bits <= 0:
        return 0
    cdef Py_ssize_t race_mcus = LANES * GUESSED_SHARE // job.lanes.mcu_size
    cdef Py_ssize_t races = max(
        (job.mcus_left + race_mcus // 2) // race_mcus, divide_up(bits, LANES * LARGEST_SHARE)
    )
    return bits // (LANES * races)


cdef void race(Job* job, Py_ssize_t share, Trail* trails) noexcept nogil:
    """Start the other lanes ahead of lane 0, and run until each has reached the next one's share."""
    cdef Lanes* lanes = job.lanes
    cdef Lane* lane
    cdef Py_ssize_t number, busy, start = lanes.lane[0].at.position
    for number in range(LANES):
        trails[number].count = 0
        if number:  # one MCU in, which leaves room for the start of whichever MCU it joins in
            lanes.lane[number].at = Cursor(start + number * share, lanes.mcu_size)
            lanes.lane[number].first = lanes.mcu_size
    for _ in range(TRAIL):
        busy = 0
        for number in range(LANES):
            lane = &lanes.lane[number]
            lane.parked = lane.at.filled > CAPACITY or nears_end(job, lane.at.position)
            busy += not lane.parked and lane.at.position < start + (number + 1) * share
        if busy < 2:
            return
        burst(lanes)
        for number in range(1, LANES):
            if not lanes.lane[number].parked:
                trails[number].marks[trails[number].count] = lanes.lane[number].at
                trails[number].count += 1


cdef bint catch_up(Job* job, Py_ssize_t leader, const Trail* trail, Py_ssize_t follower) noexcept nogil:
    """Walk the leader along the follower's trail. If they meet, the follower takes over."""
    cdef Lane* lane = &job.lanes.lane[leader]
    cdef Py_ssize_t index
    cdef Cursor mark
    for index in range(trail.count):
        mark = trail.marks[index]
        if mark.position < lane.at.position:
            continue
        advance(job, leader, mark.position)
        if not is_open(job):
            break
        if mark.position == lane.at.position and (mark.filled - lane.at.filled) % job.lanes.period == 0:
            hand_on(job, leader, lane.at.filled)
            if not is_open(job):
                break
            take_over(job.lanes, leader, follower, mark.filled)
            return True
    return False


cdef void take_over(Lanes* lanes, Py_ssize_t leader, Py_ssize_t follower, Py_ssize_t filled) noexcept nogil:
    """Replace the follower's first `filled` coefficients with the leader's unfinished MCU."""
    cdef Lane* old = &lanes.lane[leader]
    cdef Lane* new = &lanes.lane[follower]
    cdef Py_ssize_t index, spot, begun = old.at.filled - old.first  # begun < mcu_size <= filled
    cdef const int16_t* source = block_at(lanes, leader, old.first)
    cdef int16_t* target = block_at(lanes, follower, filled - begun)
    clear(lanes, block_at(lanes, follower, new.first), filled - begun - new.first)
    new.first = filled - begun
    memcpy(target, source, ((begun & ~63) >> lanes.shift) * sizeof(int16_t))
    for index in range(begun & ~63, begun):
        spot = place(lanes, index, lanes.by_places)
        target[spot] = source[spot]


cdef void advance(Job* job, Py_ssize_t number, Py_ssize_t position) noexcept nogil:
    """Walk a lane that is known to be right, until it reaches `position` or the job ends."""
    cdef Lane* lane = &job.lanes.lane[number]
    cdef Py_ssize_t goal
    while is_open(job):
        goal = min(lane.first + <int64_t>job.mcus_left * job.lanes.mcu_size, CAPACITY)
        walk(job.lanes, number, Cursor(position, goal))
        if lane.at.position > job.end:
            hand_on(job, number, lane.at.filled - 1)  # the last step was not all real data
            if is_open(job):
                job.outcome = CUT_SHORT
        elif lane.at.filled >= goal:
            rewind(job, number, number)
        else:
            return


cdef void rewind(Job* job, Py_ssize_t number, Py_ssize_t target) noexcept nogil:
    """Hand on a lane's whole MCUs, and carry on from the start of the `target` lane's buffer."""
    cdef Lanes* lanes = job.lanes
    cdef Lane* lane = &lanes.lane[number]
    cdef int16_t unfinished[MAX_MCU_BLOCKS * 64]
    hand_on(job, number, lane.at.filled)
    cdef Cursor at = Cursor(lane.at.position, lane.at.filled - lane.first if is_open(job) else 0)
    cdef size_t size = (whole_blocks(at.filled) >> lanes.shift) * sizeof(int16_t)  # at.filled < mcu_size
    memcpy(unfinished, block_at(lanes, number, lane.first), size)
    wipe(lanes, number)
    memcpy(lanes.blocks[target], unfinished, size)
    lanes.lane[target].at = at
