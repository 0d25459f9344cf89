# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Choosing a candidate for each footprint, so that their own costs and their seams' add up to little."""

cimport cython
from libc.math cimport INFINITY

import numpy as np

cdef enum:
    SIDES = 4  # right, below, left, above: `side ^ 2` is the opposite one


@cython.final
cdef class Growth:
    """`costs` is `(footprints, candidates)`, `neighbours` `(footprints, 4)` with -1 for none, and `seams`
    `(footprints, 4, candidates, the neighbour's candidates)`.
    """

    cdef const float[:, ::1] costs
    cdef const Py_ssize_t[:, ::1] neighbours
    cdef const float[:, :, :, ::1] seams
    cdef float[:, :, ::1] advice  # what each candidate would cost the footprints beyond each side
    cdef float[::1] total

    def __init__(self, costs, neighbours, seams):
        self.costs, self.neighbours, self.seams = costs, neighbours, seams
        self.advice = np.zeros(seams.shape[:3], np.float32)
        self.total = np.zeros(costs.shape[1], np.float32)

    def look_ahead(self, Py_ssize_t rounds):
        """Pass evidence to and fro across the frame, by tree-reweighted message passing."""
        cdef Py_ssize_t _round, here, count = self.costs.shape[0]
        with nogil:
            for _round in range(rounds):
                for here in range(count):
                    self.advise(here, 0)
                    self.advise(here, 1)
                for here in reversed(range(count)):
                    self.advise(here, 2)
                    self.advise(here, 3)

    def grow(self):
        """Each footprint's candidate. The one with the clearest winner is always the next to be placed."""
        cdef Py_ssize_t _step, here, side, there, k, count = self.costs.shape[0]
        cdef float[::1] lead = np.empty(count, np.float32)
        chosen = np.empty(count, np.intp)
        cdef Py_ssize_t[::1] winner = chosen
        with nogil:
            for here in range(count):
                lead[here] = self.rank(here, &winner[here])
            for _step in range(count):
                here = 0
                for there in range(count):
                    if lead[there] > lead[here]:
                        here = there
                lead[here] = -1  # placed
                for side in range(SIDES):
                    there = self.neighbours[here, side]
                    if there >= 0 and lead[there] >= 0:
                        for k in range(self.total.shape[0]):
                            self.advice[there, side ^ 2, k] = self.seams[here, side, winner[here], k]
                        lead[there] = self.rank(there, &winner[there])
        return chosen

    cdef void add_up(self, Py_ssize_t here) noexcept nogil:
        cdef Py_ssize_t k, side
        for k in range(self.total.shape[0]):
            self.total[k] = self.costs[here, k]
            for side in range(SIDES):
                self.total[k] += self.advice[here, side, k]

    cdef float rank(self, Py_ssize_t here, Py_ssize_t* winner) noexcept nogil:
        """Find the cheapest candidate, and return its lead over the next."""
        cdef Py_ssize_t k
        cdef float best = INFINITY, second = INFINITY
        self.add_up(here)
        winner[0] = 0
        for k in range(self.total.shape[0]):
            second = min(second, max(best, self.total[k]))
            if self.total[k] < best:
                best, winner[0] = self.total[k], k
        return second - best

    cdef void advise(self, Py_ssize_t here, Py_ssize_t side) noexcept nogil:
        cdef Py_ssize_t ours, theirs, there = self.neighbours[here, side], count = self.total.shape[0]
        cdef float cost, least = INFINITY
        if there < 0:
            return
        cdef float* advice = &self.advice[there, side ^ 2, 0]
        self.add_up(here)
        for theirs in range(count):
            advice[theirs] = INFINITY
        for ours in range(count):
            # Half of the total, because a footprint is shared between its row and its column.
            cost = self.total[ours] / 2 - self.advice[here, side, ours]
            if cost < INFINITY:
                for theirs in range(count):
                    advice[theirs] = min(advice[theirs], cost + self.seams[here, side, ours, theirs])
        for theirs in range(count):
            least = min(least, advice[theirs])
        for theirs in range(count):
            advice[theirs] -= least
