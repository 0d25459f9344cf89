# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Growing a background sample by sample. mosaic.py sets the rules.

Every inner loop runs along time, so that it vectorises.
"""

cimport cython
from libc.stdint cimport uint8_t

from dctbg._cpu cimport baseline_void

import numpy as np

cdef enum:
    SIDES = 4
    LANES = 8  # sums that are kept side by side
    TRIED = 6  # colours that are tried for a sample, each time that it is judged
    LEVELS = 20  # of confidence

cdef enum:
    WAITING
    QUEUED
    PLACED


@cython.final
cdef class Spread:
    """`pixels` is `(samples, planes, times)`, and `neighbours` `(samples, 4)` with -1 for none.

    Two colours are half alike when their squared difference is `tolerance`.
    """

    cdef const float[:, :, ::1] pixels
    cdef const Py_ssize_t[:, ::1] neighbours
    cdef float tolerance, memory, edge, doubt
    cdef Py_ssize_t times
    cdef float[:, ::1] shown  # how surely each frame shows the background at each placed sample
    cdef float[::1] confidence, credit, weight, likeness, ones
    cdef Py_ssize_t[::1] choice  # the frame with each sample's best colour
    cdef uint8_t[::1] state

    def __init__(self, pixels, neighbours, tolerance, memory, edge, doubt):
        self.pixels, self.neighbours = pixels, neighbours
        self.tolerance, self.memory, self.edge, self.doubt = tolerance, memory, edge, doubt
        samples, _, self.times = pixels.shape
        self.shown = np.empty((samples, self.times), np.float32)
        self.confidence, self.choice = np.empty(samples, np.float32), np.zeros(samples, np.intp)
        self.credit, self.weight, self.likeness = np.zeros((3, self.times + LANES), np.float32)
        self.ones = np.ones_like(self.weight)
        self.state = np.full(samples, WAITING, np.uint8)

    def grow(self):
        """How surely each frame shows the background, `(samples, times)`. The surest samples go first."""
        cdef Py_ssize_t level, here, there, side, first = 0, last = 0, samples = self.state.shape[0]
        cdef Py_ssize_t[::1] queue = np.empty(samples, np.intp)
        with nogil:
            for here in range(samples):
                judge(self, here)
            for level in reversed(range(LEVELS)):
                for here in range(samples):
                    if self.enters(here, level):
                        queue[last], last = here, last + 1
                while first < last:
                    here, first = queue[first], first + 1
                    place(self, here)
                    for side in range(SIDES):
                        there = self.neighbours[here, side]
                        if there >= 0 and self.state[there] == WAITING:
                            judge(self, there)
                            if self.enters(there, level):
                                queue[last], last = there, last + 1
        return np.asarray(self.shown)

    cdef bint enters(self, Py_ssize_t here, Py_ssize_t level) noexcept nogil:
        if self.state[here] != WAITING or self.confidence[here] * LEVELS < level:
            return False
        self.state[here] = QUEUED
        return True


cdef baseline_void judge(Spread self, Py_ssize_t here) noexcept nogil:
    """Find the colour with the most weight behind it, and take its share of all weight as the confidence."""
    cdef Py_ssize_t t, tried = 0
    cdef float agreeing, best = 0, passed = 0, total
    cdef const float* weight = &self.weight[0]
    cdef bint has_neighbours = take_credit(self, here)
    weigh(self, here)
    total = dot(weight, &self.ones[0], self.times)
    for t in range(self.times):  # the frames tried are evenly spaced by weight
        passed += weight[t]
        if passed * TRIED > total * (tried + <float>0.5):
            tried = <Py_ssize_t>(passed * TRIED / total + <float>0.5)
            resemble(self, here, t)
            agreeing = dot(weight, &self.likeness[0], self.times)
            if agreeing > best:
                best, self.choice[here] = agreeing, t
    best /= total + self.doubt
    self.confidence[here] = best if has_neighbours else best * best * best  # a seed must be surer


cdef baseline_void place(Spread self, Py_ssize_t here) noexcept nogil:
    cdef Py_ssize_t t
    cdef float* shown = &self.shown[here, 0]
    cdef const float* likeness = &self.likeness[0]
    cdef const float* credit = &self.credit[0]
    cdef float memory = self.memory
    take_credit(self, here)
    resemble(self, here, self.choice[here])
    for t in range(self.times):
        shown[t] = likeness[t] * (1 - memory + memory * credit[t])
    self.state[here] = PLACED


cdef inline bint take_credit(Spread self, Py_ssize_t here) noexcept nogil:
    """Each frame's mean `shown` at the placed neighbours. If there are none, 1 and False."""
    cdef Py_ssize_t side, there, t, count = 0
    cdef float* credit = &self.credit[0]
    cdef const float* shown
    cdef float share
    for t in range(self.times):
        credit[t] = 1
    for side in range(SIDES):
        there = self.neighbours[here, side]
        if there >= 0 and self.state[there] == PLACED:
            count += 1
            shown, share = &self.shown[there, 0], <float>1 / count
            for t in range(self.times):
                credit[t] += (shown[t] - credit[t]) * share
    return count > 0


cdef inline void weigh(Spread self, Py_ssize_t here) noexcept nogil:
    """Each frame's vote: its credit squared, less for each edge between here and a placed neighbour."""
    cdef Py_ssize_t side, there, plane, t
    cdef float* weight = &self.weight[0]
    cdef float* step = &self.likeness[0]
    cdef const float* ours
    cdef const float* theirs
    cdef float edge = self.edge, tolerance = self.tolerance
    for t in range(self.times):
        weight[t] = self.credit[t] * self.credit[t]
    for side in range(SIDES):
        there = self.neighbours[here, side]
        if there < 0 or self.state[there] != PLACED:
            continue
        for t in range(self.times):
            step[t] = 0
        for plane in range(self.pixels.shape[1]):
            ours, theirs = &self.pixels[here, plane, 0], &self.pixels[there, plane, 0]
            for t in range(self.times):
                step[t] += (ours[t] - theirs[t]) * (ours[t] - theirs[t])
        for t in range(self.times):
            weight[t] *= (tolerance + edge * step[t]) / (tolerance + step[t])


cdef inline void resemble(Spread self, Py_ssize_t here, Py_ssize_t model) noexcept nogil:
    """Each frame's likeness to frame `model`, from 1 down to 0."""
    cdef Py_ssize_t plane, t
    cdef float* likeness = &self.likeness[0]
    cdef const float* values
    cdef float value, left, scale = 1 / self.tolerance
    for t in range(self.times):
        likeness[t] = 0
    for plane in range(self.pixels.shape[1]):
        values = &self.pixels[here, plane, 0]
        value = values[model]
        for t in range(self.times):
            likeness[t] += (values[t] - value) * (values[t] - value)
    for t in range(self.times):
        left = likeness[t] * scale
        likeness[t] = <float>1 / (<float>1 + left * left)


cdef inline float dot(const float* a, const float* b, Py_ssize_t count) noexcept nogil:
    """Both must be `LANES` longer than `count`, and `a` zero there."""
    cdef Py_ssize_t t, lane
    cdef float[LANES] sums
    cdef float total = 0
    for lane in range(LANES):
        sums[lane] = 0
    for t in range((count + LANES - 1) // LANES):
        for lane in range(LANES):
            sums[lane] += a[t * LANES + lane] * b[t * LANES + lane]
    for lane in range(LANES):
        total += sums[lane]
    return total
