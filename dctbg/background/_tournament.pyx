# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The round robin on cut cost (the paper's eq. 9 to 11). tessellation.py sets the rules."""

from dctbg._cpu cimport baseline_void

import numpy as np

cdef enum:
    REACH = 2  # an outline is judged by pixels this far apart, so that a blurred one counts in full


cdef struct Match:
    Py_ssize_t planes, side
    float threshold, closeness
    float* difference  # side * side each
    float* same
    float* apart


def play(
    const float[:, :, :, ::1] pixels,
    const Py_ssize_t[:, ::1] pairs,
    const float[::1] thresholds,
    const float[::1] closeness,
    float edge_scale,
):
    """Cut each pair of `(planes, side, side)` candidates where their squared difference passes its threshold.

    Returns, for each pair, by how much the first's cut is cheaper than the second's, in lengths of a
    side; and the share of the pixels in which the two are the same, where a squared difference of
    `closeness` counts as half.
    """
    cdef Py_ssize_t i, a, b, side = pixels.shape[2]
    outcome = np.empty((2, pairs.shape[0]), np.float32)
    cdef float[:, ::1] result = outcome
    cdef float[:, ::1] work = np.zeros((3, side * side), np.float32)
    cdef float[:, :, ::1] links = np.zeros((pixels.shape[0], 2, side * side), np.float32)
    cdef Match match = Match(pixels.shape[1], side, 0, 0, &work[0, 0], &work[1, 0], &work[2, 0])
    with nogil:
        for i in range(pixels.shape[0]):
            weigh_links(match, &pixels[i, 0, 0, 0], REACH, edge_scale, &links[i, 0, 0])
            weigh_links(match, &pixels[i, 0, 0, 0], REACH * side, edge_scale, &links[i, 1, 0])
        for i in range(pairs.shape[0]):
            a, b = pairs[i, 0], pairs[i, 1]
            match.threshold, match.closeness = thresholds[i], closeness[i]
            binarise(match, &pixels[a, 0, 0, 0], &pixels[b, 0, 0, 0], &result[1, i])
            compare_cuts(match, &links[a, 0, 0], &links[b, 0, 0], &result[0, i])
    return outcome


cdef inline void differ(Match match, const float* a, const float* b, Py_ssize_t count) noexcept nogil:
    """The squared colour differences of the first `count` pixels."""
    cdef Py_ssize_t plane, i, area = match.side * match.side
    cdef float step
    for i in range(count):
        match.difference[i] = 0
    for plane in range(match.planes):
        for i in range(count):
            step = a[plane * area + i] - b[plane * area + i]
            match.difference[i] += step * step


cdef baseline_void weigh_links(
    Match match, const float* pixels, Py_ssize_t offset, float scale, float* links
) noexcept nogil:
    """How alike each pixel is to the one `offset` after it, from 1 down to 0."""
    cdef Py_ssize_t i, count = match.side * match.side - offset
    differ(match, pixels, pixels + offset, count)
    for i in range(count):
        links[i] = scale * scale / (scale * scale + match.difference[i])


cdef baseline_void binarise(Match match, const float* a, const float* b, float* share) noexcept nogil:
    """Mark where two candidates are the same, and where they are clearly apart.

    A lone pixel that matches by chance is not the same: its neighbourhood must match too.
    """
    cdef Py_ssize_t i, area = match.side * match.side
    cdef const float* difference = match.difference
    cdef float* same = match.same
    cdef float threshold = match.threshold, closeness = match.closeness
    differ(match, a, b, area)
    add_around(difference, match.side, match.apart, same)
    for i in range(area):
        same[i] = same[i] < 9 * threshold
    add_around(same, match.side, match.apart, same)
    for i in range(area):
        same[i] = (same[i] > 1) & (difference[i] < threshold)
        match.apart[i] = difference[i] > 2 * threshold
    for i in range(area):
        match.difference[i] = same[i] * closeness / (closeness + difference[i])
    share[0] = add_up(match.difference, match.side) / area


cdef inline void add_around(const float* values, Py_ssize_t side, float* work, float* sums) noexcept nogil:
    """The sum of the 3x3 values around each, with the border repeated."""
    cdef Py_ssize_t y, i, above, below, first, last
    for y in range(side):
        above, below = side * (y > 0), side * (y < side - 1)
        for i in range(y * side, (y + 1) * side):
            work[i] = values[i - above] + values[i] + values[i + below]
    for i in range(1, side * side - 1):
        sums[i] = work[i - 1] + work[i] + work[i + 1]
    for y in range(side):
        first, last = y * side, (y + 1) * side - 1
        sums[first] = 2 * work[first] + work[first + 1]
        sums[last] = 2 * work[last] + work[last - 1]


cdef baseline_void compare_cuts(Match match, const float* a, const float* b, float* margin) noexcept nogil:
    """Add up the links between pixels that are the same and pixels that are apart: `b`'s less `a`'s."""
    cdef Py_ssize_t y, i, side = match.side, area = side * side
    cdef float* costs = match.difference
    for i in range(area - REACH):
        costs[i] = (b[i] - a[i]) * is_cut(match, i, i + REACH)
    for y in range(side):
        for i in range((y + 1) * side - REACH, (y + 1) * side):
            costs[i] = 0  # these would wrap round to the next row
    for i in range(area - REACH * side):
        costs[i] += (b[area + i] - a[area + i]) * is_cut(match, i, i + REACH * side)
    margin[0] = add_up(costs, side) / side


cdef inline float add_up(float* values, Py_ssize_t side) noexcept nogil:
    """The sum of a square, which it overwrites. Column by column, it vectorises."""
    cdef Py_ssize_t y, x
    cdef float total = 0
    for y in range(1, side):
        for x in range(side):
            values[x] += values[y * side + x]
    for x in range(side):
        total += values[x]
    return total


cdef inline float is_cut(Match match, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return match.same[i] * match.apart[j] + match.same[j] * match.apart[i]
