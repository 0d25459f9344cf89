# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The exact minimum cut of a binary Markov random field on a 4-connected grid.

It maximises the evidence of the foreground blocks, less one weight for each edge between foreground and
background. Of equally good answers it gives the smallest.

Vectorised passes first settle each block whose label is the same whatever its open neighbours do. That
leaves few. Push-relabel then moves their positive evidence, as flow, to negative evidence nearby. Flow that
is trapped marks foreground. It starts from the positive blocks, so it never visits a wide, empty area.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memchr, memset

from dctbg._cpu cimport avx2_void, baseline_void, use_avx2

import numpy as np

# A state's low half says "is foreground" and its high half "may be", so one sum counts both in neighbours.
cdef enum:
    BACKGROUND = 0x00
    OPEN = 0x10
    FOREGROUND = 0x11

cdef enum:
    SETTLING_ROUNDS = 4  # of two passes each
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
        g.flow = <int16_t*>self._array(4)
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
        if use_avx2():
            solve_avx2(&self.graph, evidence, labels)
        else:
            solve_baseline(&self.graph, evidence, labels)


cdef baseline_void solve_baseline(Graph* g, const int16_t* evidence, uint8_t* labels) noexcept nogil:
    cut(g, evidence, labels)


cdef avx2_void solve_avx2(Graph* g, const int16_t* evidence, uint8_t* labels) noexcept nogil:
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
    route_flow(g, find_excess(g))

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


cdef inline Py_ssize_t find_excess(Graph* g) noexcept nogil:
    """Fold settled neighbours into each node's evidence. List the open nodes where it is positive."""
    cdef Py_ssize_t i, count = 0, size = g.size, stride = g.stride
    cdef const uint8_t* state = g.state
    cdef const int16_t* alone = g.alone
    cdef int16_t* excess = g.excess
    cdef uint8_t* positive = g.scratch
    cdef uint8_t votes
    cdef int16_t w = g.weight
    for i in range(size):
        votes = around(state, i, stride)
        excess[i] = alone[i] + w * <uint8_t>((votes & 15) + (votes >> 4))
    for i in range(size):
        positive[i] = (state[i] == OPEN) & (excess[i] > 0)
    cdef uint8_t* found = <uint8_t*>memchr(positive, 1, size)
    while found != NULL:
        g.active[count] = found - positive
        count += 1
        found = <uint8_t*>memchr(found + 1, 1, positive + size - found - 1)
    return count


cdef inline Py_ssize_t neighbour(const Graph* g, Py_ssize_t node, int way) noexcept nogil:
    """Ways 0 to 3 are right, down, left and up."""
    cdef Py_ssize_t step = g.stride if way & 1 else 1
    return node + step if way < 2 else node - step


cdef inline int outflow(const Graph* g, Py_ssize_t node, int way) noexcept nogil:
    if way < 2:
        return g.flow[2 * node + way]
    return -g.flow[2 * neighbour(g, node, way) + way - 2]


cdef inline bint can_push(const Graph* g, Py_ssize_t node, int way) noexcept nogil:
    return g.state[neighbour(g, node, way)] == OPEN and outflow(g, node, way) < g.weight


cdef inline void route_flow(Graph* g, Py_ssize_t active) noexcept nogil:
    """Push-relabel from the first `active` nodes of `g.active`, until no open node has excess."""
    cdef Py_ssize_t i, budget = 2 * active
    if active == 0:
        return
    memset(g.flow, 0, 4 * g.size)
    memset(g.height, 0, 4 * g.size)
    memset(g.scratch, 0, g.size)
    while active:
        # Heights that only rise step by step would take long to show that flow is trapped.
        while active and budget > 0:
            budget -= active
            active = discharge(g, active)
        budget = measure_heights(g, active)
        for i in range(active):
            if g.height[g.active[i]] >= UNREACHABLE and g.state[g.active[i]] == OPEN:
                flood(g, g.active[i])


cdef inline Py_ssize_t discharge(Graph* g, Py_ssize_t active) noexcept nogil:
    """Let each active node push downhill once, or rise. Return how many are active afterwards."""
    cdef Py_ssize_t i, node, other, count = 0
    cdef int way, excess, amount
    cdef int32_t lowest
    for i in range(active):
        node = g.active[i]
        if g.state[node] != OPEN:
            continue
        lowest = UNREACHABLE
        for way in range(4):
            if can_push(g, node, way):
                lowest = min(lowest, g.height[neighbour(g, node, way)])
        if lowest == UNREACHABLE:
            flood(g, node)
            continue
        g.height[node] = lowest + 1
        excess = g.excess[node]
        for way in range(4):
            other = neighbour(g, node, way)
            if excess and can_push(g, node, way) and g.height[other] == lowest:
                amount = min(excess, g.weight - outflow(g, node, way))
                if way < 2:
                    g.flow[2 * node + way] += amount
                else:
                    g.flow[2 * other + way - 2] -= amount
                excess -= amount
                if g.excess[other] <= 0 < g.excess[other] + amount:
                    g.reached[count] = other
                    count += 1
                g.excess[other] += amount
        g.excess[node] = excess
        if excess:
            g.reached[count] = node
            count += 1
    g.active, g.reached = g.reached, g.active
    return count


cdef inline Py_ssize_t measure_heights(Graph* g, Py_ssize_t active) noexcept nogil:
    """Set each node that flow can reach to its distance from room for flow. Return how many there are."""
    cdef Py_ssize_t i, node, other, count = 0, queued = 0
    cdef int way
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
            if not seen[other] and can_push(g, node, way):
                seen[other] = True
                g.reached[count] = other
                count += 1

    i = 0
    while i < queued:
        node = g.queue[i]
        i += 1
        for way in range(4):
            other = neighbour(g, node, way)
            if seen[other] and g.height[other] == UNREACHABLE and outflow(g, node, way) > -g.weight:
                g.height[other] = g.height[node] + 1
                g.queue[queued] = other
                queued += 1

    for i in range(count):
        seen[g.reached[i]] = False
    return count


cdef inline void flood(Graph* g, Py_ssize_t node) noexcept nogil:
    """Mark a node with trapped flow as foreground, and all that its flow can reach."""
    cdef Py_ssize_t count = 1, other
    cdef int way
    g.queue[0] = node
    g.state[node] = FOREGROUND
    while count:
        count -= 1
        node = g.queue[count]
        for way in range(4):
            if can_push(g, node, way):
                other = neighbour(g, node, way)
                g.state[other] = FOREGROUND
                g.queue[count] = other
                count += 1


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
