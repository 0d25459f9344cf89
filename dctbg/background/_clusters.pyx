# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Distances between the patches of one place, and their clusters. clusters.py sets the rules.

A place is a cell or a footprint. Every inner loop runs along time, so that it vectorises.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from dctbg._cpu cimport simd_void, baseline_void, use_simd

import numpy as np

cdef enum:
    TILE = 32  # distances that are summed side by side in registers


def distances(const float[:, :, ::1] patches):
    """The SSD of all pairs at each place, `(places, times, times)`. A patch is infinitely far from itself."""
    cdef Py_ssize_t place, times = patches.shape[1], length = patches.shape[2]
    result = np.empty((patches.shape[0], times, times), np.float32)
    cdef float[:, :, ::1] ssd = result
    cdef float[::1] tile = np.zeros(length * TILE, np.float32)
    with nogil:
        for place in range(patches.shape[0]):
            if use_simd():
                compare_simd(&patches[place, 0, 0], times, length, &tile[0], &ssd[place, 0, 0])
            else:
                compare_baseline(&patches[place, 0, 0], times, length, &tile[0], &ssd[place, 0, 0])
    return result


cdef baseline_void compare_baseline(
    const float* patches, Py_ssize_t times, Py_ssize_t length, float* tile, float* ssd
) noexcept nogil:
    compare(patches, times, length, tile, ssd)


cdef simd_void compare_simd(
    const float* patches, Py_ssize_t times, Py_ssize_t length, float* tile, float* ssd
) noexcept nogil:
    compare(patches, times, length, tile, ssd)


cdef inline void compare(
    const float* patches, Py_ssize_t times, Py_ssize_t length, float* tile, float* ssd
) noexcept nogil:
    cdef Py_ssize_t first = 0, width, t, s, k
    cdef float[TILE] sums
    cdef float value, difference
    while first < times:
        width = min(<Py_ssize_t>TILE, times - first)
        for s in range(width):
            for k in range(length):
                tile[k * TILE + s] = patches[(first + s) * length + k]
        for t in range(first + width):
            for s in range(TILE):
                sums[s] = 0
            for k in range(length):
                value = patches[t * length + k]
                for s in range(TILE):
                    difference = tile[k * TILE + s] - value
                    sums[s] += difference * difference
            for s in range(width):
                ssd[t * times + first + s] = sums[s]
                ssd[(first + s) * times + t] = sums[s]
        first += TILE
    for t in range(times):
        ssd[t * times + t] = INFINITY


def matches(const float[:, :, ::1] ssd, const float[:, ::1] cutoff):
    """How many other patches lie within each one's cutoff, each counting from 1 (equal) down to 0."""
    cdef Py_ssize_t place, t, times = ssd.shape[1]
    result = np.zeros((ssd.shape[0], times), np.float32)
    cdef float[:, ::1] count = result
    cdef const float[:, ::1] scale = np.reciprocal(cutoff)
    with nogil:
        for place in range(ssd.shape[0]):
            for t in range(times):
                count_matches(&ssd[place, t, 0], &scale[place, 0], times, 1, &count[place, 0])
    return result


cdef baseline_void count_matches(
    const float* ssd, const float* scale, Py_ssize_t times, float sign, float* count
) noexcept nogil:
    cdef Py_ssize_t t
    cdef float match
    for t in range(times):
        match = <float>1 - ssd[t] * scale[t]
        count[t] += sign * (match if match > 0 else <float>0)


def cluster(
    const float[:, :, ::1] ssd,
    const float[:, ::1] cutoff,
    const float[:, ::1] worth,
    const float[:, ::1] factor,
    float novelty,
    Py_ssize_t most,
):
    """Take the best supported patch with all within its cutoff, then the best of the rest, `most` times.

    A patch's support is `(1 + worth * matches) * factor`. Returns the members, `(places, most, times)`, and
    each cluster's support, which is 0 where the patches have run out. So that variants of one thing do not
    take all the places, a patch is ranked lower while it is within `novelty` times a cluster's cutoff.
    """
    cdef Py_ssize_t place, number, t, centre, places = ssd.shape[0], times = ssd.shape[1]
    cdef float best, support, distance
    members, supports = np.zeros((places, most, times), bool), np.zeros((places, most), np.float32)
    cdef uint8_t[:, :, ::1] member = members.view(np.uint8)
    cdef float[:, ::1] support_of = supports
    cdef float[:, ::1] count = matches(ssd, cutoff)
    cdef const float[:, ::1] scale = np.reciprocal(cutoff)
    cdef uint8_t[:, ::1] free = np.ones((places, times), np.uint8)
    cdef float[:, ::1] fresh = np.ones((places, times), np.float32)
    with nogil:
        for place in range(places):
            for number in range(most):
                centre, best = -1, 0
                for t in range(times):
                    support = (1 + worth[place, t] * count[place, t]) * factor[place, t]
                    if free[place, t] and support * fresh[place, t] > best:
                        centre, best = t, support * fresh[place, t]
                        support_of[place, number] = support
                if centre < 0:
                    break
                for t in range(times):
                    distance = ssd[place, centre, t] * scale[place, centre]
                    fresh[place, t] = min(fresh[place, t], (distance / novelty) * (distance / novelty))
                    if free[place, t] and (t == centre or distance < 1):
                        member[place, number, t], free[place, t] = True, False
                        count_matches(&ssd[place, t, 0], &scale[place, 0], times, -1, &count[place, 0])
    return members, supports
