# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The exact minimum cut of a binary Markov random field on a 4-connected grid.

It maximises the evidence of the foreground blocks, less one weight for each edge between foreground and
background. Of equally good answers it gives the smallest.

Positive evidence flows along the edges and cancels negative evidence. What is trapped marks foreground.

1. Vectorised passes settle each node whose label is the same whatever its open neighbours do.
2. If many open nodes are positive, vectorised diffusion cancels most of them. Any flow is a valid start.
3. Push-relabel finishes exactly. It starts from the positive nodes, so it never visits a wide, empty area.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memchr, memcpy, memset

from dctbg._cpu cimport simd_void, baseline_void, use_simd

import numpy as np

# A state's low half says "is foreground" and its high half "may be", so one sum counts both in neighbours.
cdef enum:
    BACKGROUND = 0x00
    OPEN = 0x10
    FOREGROUND = 0x11

cdef enum:
    SETTLING_ROUNDS = 3  # of two passes each
    DIFFUSION_ROUNDS = 4  # of four steps each
    SEARCH_COST = 50  # of one positive node, in nodes of a diffusion round
    NEVER = 5  # more neighbours than a node has
    UNREACHABLE = 1 << 30


@cython.final
cdef class GridCut:
    """Working memory for cutting one grid after another."""

    def __cinit__(self, Py_ssize_t rows, Py_ssize_t cols):
        cdef Graph* g = &self.graph
        g.rows, g.cols, g.stride, g.size = rows, cols, cols + 1, rows * (cols + 1)
        self.storage = []
        g.alone = <int16_t*>self._array(2)
        g.needed = <uint8_t*>self._array(1)
        g.state = <uint8_t*>self._array(1)
        g.scratch = <uint8_t*>self._array(1)
        g.excess = <int16_t*>self._array(2)
        g.capacity = <int16_t*>self._array(2)
        g.flow[0] = <int16_t*>self._array(2)
        g.flow[1] = <int16_t*>self._array(2)
        g.height = <int32_t*>self._array(4)
        g.active = <int32_t*>self._array(4)
        g.reached = <int32_t*>self._array(4)
        g.queue = <int32_t*>self._array(4)

    cdef void* _array(self, Py_ssize_t itemsize) except NULL:
        """Zeros for every node, spare ones included; points at the first real node."""
        cdef uint8_t[::1] zeros = np.zeros((self.graph.size + 2 * self.graph.stride) * itemsize, np.uint8)
        self.storage.append(zeros)
        return &zeros[self.graph.stride * itemsize]

    cdef void solve(self, const int16_t* evidence, int weight, uint8_t* labels) noexcept nogil:
        """Write rows x cols labels, 1 for foreground. `weight` is from 0 to MAX_EDGE_WEIGHT."""
        self.graph.weight = weight
        if use_simd():
            solve_simd(&self.graph, evidence, labels)
        else:
            solve_baseline(&self.graph, evidence, labels)


cdef baseline_void solve_baseline(Graph* g, const int16_t* evidence, uint8_t* labels) noexcept nogil:
    cut(g, evidence, labels)


cdef simd_void solve_simd(Graph* g, const int16_t* evidence, uint8_t* labels) noexcept nogil:
    cut(g, evidence, labels)


cdef inline void cut(Graph* g, const int16_t* evidence, uint8_t* labels) noexcept nogil:
    cdef Py_ssize_t i, row, cols = g.cols, count = g.rows * g.cols
    cdef int16_t strongest = 0
    cdef const uint8_t* state
    for i in range(count):
        strongest = max(strongest, evidence[i])
    if strongest == 0:
        memset(labels, 0, count)
        return

    load(g, evidence)
    for _ in range(SETTLING_ROUNDS):
        settle(g.state, g.needed, g.stride, g.size, g.scratch)
        if not settle(g.scratch, g.needed, g.stride, g.size, g.state):
            break
    fold_settled(g)
    cdef Py_ssize_t active = mark_positive(g)
    for _ in range(DIFFUSION_ROUNDS):
        if active * SEARCH_COST < g.size:
            break
        for _ in range(4):
            diffuse(g)
        active = mark_positive(g)
    if active:
        list_positive(g)
        route_flow(g[0], active)

    for row in range(g.rows):
        state = g.state + row * g.stride
        for i in range(cols):
            labels[row * cols + i] = state[i] & 1


cdef inline void load(Graph* g, const int16_t* evidence) noexcept nogil:
    """Fill `alone` and `needed`, and settle the nodes that no neighbour can sway."""
    cdef Py_ssize_t i, row, cols = g.cols, size = g.size
    cdef int16_t w = g.weight, most = 4 * w + 1, least = -4 * w, edges, gain
    cdef int16_t two = -2 * w, four = -4 * w, six = -6 * w, eight = -8 * w
    cdef int16_t* alone
    cdef uint8_t* needed = g.needed
    cdef uint8_t* state = g.state
    for row in range(g.rows):
        alone = g.alone + row * g.stride
        edges = w * (2 + (row > 0) + (row < g.rows - 1))
        for i in range(cols):
            gain = max(evidence[row * cols + i], least)
            alone[i] = min(gain, most) - edges
        alone[0] += w
        alone[cols - 1] += w
        alone[cols] = eight
    alone = g.alone
    for i in range(size):
        gain = alone[i]
        needed[i] = (gain <= 0) + (gain <= two) + (gain <= four) + (gain <= six) + (gain <= eight)
    for i in range(size):
        state[i] = (OPEN if needed[i] < NEVER else 0) | (needed[i] == 0)


cdef inline uint8_t around(const uint8_t* state, Py_ssize_t i, Py_ssize_t stride) noexcept nogil:
    return state[i - 1] + state[i + 1] + state[i - stride] + state[i + stride]


cdef inline bint settle(
    const uint8_t* state, const uint8_t* needed, Py_ssize_t stride, Py_ssize_t size, uint8_t* out
) noexcept nogil:
    """Settle what the settled neighbours decide. Return whether any node was."""
    cdef Py_ssize_t i
    cdef uint8_t votes, sure, possible, verdict, changes = 0
    for i in range(size):
        votes = around(state, i, stride)
        sure, possible = votes & 15, votes >> 4
        verdict = (OPEN if possible >= needed[i] else 0) | (sure >= needed[i])
        changes |= verdict ^ state[i]
        out[i] = verdict
    return changes != 0


cdef inline void fold_settled(Graph* g) noexcept nogil:
    """Take the settled nodes out of the graph, adding their pull to their neighbours' evidence."""
    cdef Py_ssize_t i, size = g.size, stride = g.stride
    cdef const uint8_t* state = g.state
    cdef int16_t* alone = g.alone
    cdef int16_t* capacity = g.capacity
    cdef uint8_t votes
    cdef int16_t w = g.weight
    for i in range(size):
        votes = around(state, i, stride)
        alone[i] = (alone[i] + w * <uint8_t>((votes & 15) + (votes >> 4))) * (state[i] == OPEN)
    for i in range(size):
        capacity[i] = w * (state[i] == OPEN)
    memcpy(g.excess, alone, size * sizeof(int16_t))
    memset(g.flow[0], 0, size * sizeof(int16_t))
    memset(g.flow[1], 0, size * sizeof(int16_t))


cdef inline void diffuse(Graph* g) noexcept nogil:
    """Let excess spread as heat does, as far as the edges allow, so that most of it cancels."""
    cdef Py_ssize_t i, size = g.size, stride = g.stride
    cdef const int16_t* alone = g.alone
    cdef int16_t* excess = g.excess
    cdef int16_t* right = g.flow[0]
    cdef int16_t* down = g.flow[1]
    follow_slope(excess, g.capacity, 1, size, right)
    follow_slope(excess, g.capacity, stride, size, down)
    for i in range(size):
        excess[i] = alone[i] + right[i - 1] - right[i] + down[i - stride] - down[i]


cdef inline void follow_slope(
    const int16_t* excess, const int16_t* capacity, Py_ssize_t step, Py_ssize_t size, int16_t* flow
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int16_t slope, wanted, most, least
    for i in range(size):
        slope = excess[i] - excess[i + step]
        wanted = flow[i] + (slope >> 2) - (slope >> 5)  # a full quarter would oscillate
        most = min(capacity[i], capacity[i + step])
        least = -most
        wanted = min(wanted, most)
        flow[i] = max(wanted, least)


cdef inline Py_ssize_t mark_positive(Graph* g) noexcept nogil:
    cdef Py_ssize_t i, size = g.size
    cdef int32_t count = 0
    cdef const int16_t* excess = g.excess
    cdef uint8_t* positive = g.scratch
    for i in range(size):
        positive[i] = excess[i] > 0
        count += positive[i]
    return count


cdef inline void list_positive(Graph* g) noexcept nogil:
    cdef Py_ssize_t count = 0
    cdef uint8_t* positive = g.scratch
    cdef uint8_t* found = <uint8_t*>memchr(positive, 1, g.size)
    while found != NULL:
        g.active[count] = found - positive
        count += 1
        found = <uint8_t*>memchr(found + 1, 1, positive + g.size - found - 1)


cdef inline Py_ssize_t neighbour(const Graph* g, Py_ssize_t node, int way) noexcept nogil:
    """Ways 0 to 3 are right, down, left and up."""
    cdef Py_ssize_t step = g.stride if way & 1 else 1
    return node + step if way < 2 else node - step


cdef inline int outflow(const Graph* g, Py_ssize_t node, int way) noexcept nogil:
    if way < 2:
        return g.flow[way][node]
    return -g.flow[way - 2][neighbour(g, node, way)]


cdef inline int room(const Graph* g, Py_ssize_t node, int way) noexcept nogil:
    """How much more can flow this way from an open node. Edges to settled nodes carry nothing."""
    return (g.weight - outflow(g, node, way)) * (g.state[neighbour(g, node, way)] == OPEN)


# The searches below write each neighbour to the end of their list, and then count it or not: whether it
# belongs there is a branch that no CPU can predict.

cdef inline void route_flow(Graph graph, Py_ssize_t active) noexcept nogil:
    """Push-relabel from the first `active` nodes of `g.active`, until no open node has excess."""
    cdef Graph* g = &graph  # a copy, so that the compiler keeps its fields in registers
    cdef Py_ssize_t i, budget
    memset(g.height, 0, g.size * sizeof(int32_t))
    memset(g.scratch, 0, g.size)
    while active:
        # Heights that only rise step by step would take long to show that flow is trapped.
        budget = measure_heights(g, active) // 2
        for i in range(active):
            if g.height[g.active[i]] >= UNREACHABLE and g.state[g.active[i]] == OPEN:
                flood(g, g.active[i])
        while active and budget >= 0:
            active = discharge(g, active)
            budget -= active


cdef inline Py_ssize_t discharge(Graph* g, Py_ssize_t active) noexcept nogil:
    """Let each active node rise above its lowest neighbours and push to them. Return how many stay active."""
    cdef Py_ssize_t i, node, other, count = 0
    cdef int way, excess, amount, before
    cdef int32_t lowest
    for i in range(active):
        node = g.active[i]
        if g.state[node] != OPEN:
            continue
        lowest = UNREACHABLE
        for way in range(4):
            lowest = min(lowest, g.height[neighbour(g, node, way)] | UNREACHABLE * (room(g, node, way) == 0))
        if lowest == UNREACHABLE:
            flood(g, node)
            continue
        g.height[node] = lowest + 1
        excess = g.excess[node]
        for way in range(4):
            other = neighbour(g, node, way)
            amount = min(excess, room(g, node, way)) * (g.height[other] == lowest)
            if way < 2:
                g.flow[way][node] += amount
            else:
                g.flow[way - 2][other] -= amount
            excess -= amount
            before = g.excess[other]
            g.excess[other] = before + amount
            g.reached[count] = other
            count += (before <= 0) & (before + amount > 0)
        g.excess[node] = excess
        g.reached[count] = node
        count += excess > 0
    g.active, g.reached = g.reached, g.active
    return count


cdef inline Py_ssize_t measure_heights(Graph* g, Py_ssize_t active) noexcept nogil:
    """Set each node that flow can reach to its distance from room for flow. Return how many there are."""
    cdef Py_ssize_t i, node, other, count = 0, queued = 0
    cdef int way
    cdef bint is_new
    cdef uint8_t* seen = g.scratch
    for i in range(active):
        node = g.active[i]
        if g.state[node] == OPEN:
            seen[node] = True
            g.reached[count] = node
            count += 1

    i = 0
    while i < count:
        node = g.reached[i]
        i += 1
        if g.excess[node] < 0:
            g.queue[queued] = node
            queued += 1
            continue
        g.height[node] = UNREACHABLE
        for way in range(4):
            other = neighbour(g, node, way)
            is_new = (seen[other] == 0) & (room(g, node, way) > 0)
            seen[other] |= is_new
            g.reached[count] = other
            count += is_new

    i = 0
    while i < queued:
        node = g.queue[i]
        i += 1
        for way in range(4):
            other = neighbour(g, node, way)
            is_new = seen[other] & (g.height[other] == UNREACHABLE) & (outflow(g, node, way) > -g.weight)
            g.height[other] += is_new * (g.height[node] + 1 - UNREACHABLE)
            g.queue[queued] = other
            queued += is_new

    for i in range(count):
        seen[g.reached[i]] = False
    return count


cdef inline void flood(Graph* g, Py_ssize_t node) noexcept nogil:
    """Mark a node with trapped flow as foreground, and all that its flow can reach."""
    cdef Py_ssize_t i = 0, count = 1, other
    cdef int way
    cdef bint is_new
    g.queue[0] = node
    g.state[node] = FOREGROUND
    while i < count:
        node = g.queue[i]
        i += 1
        for way in range(4):
            other = neighbour(g, node, way)
            is_new = room(g, node, way) > 0
            g.state[other] |= is_new  # from OPEN to FOREGROUND
            g.queue[count] = other
            count += is_new


def minimum_cut(const int16_t[:, :, ::1] evidence, int weight):
    """The foreground of each grid in a stack of them."""
    if not 0 <= weight <= MAX_EDGE_WEIGHT:
        raise ValueError(f"the edge weight must be from 0 to {MAX_EDGE_WEIGHT}")
    labels = np.zeros((evidence.shape[0], evidence.shape[1], evidence.shape[2]), np.uint8)
    cdef uint8_t[:, :, ::1] out = labels
    cdef GridCut cut = GridCut(evidence.shape[1], evidence.shape[2])
    cdef Py_ssize_t i
    for i in range(len(labels) if labels.size else 0):
        cut.solve(&evidence[i, 0, 0], weight, &out[i, 0, 0])
    return labels.view(bool)
