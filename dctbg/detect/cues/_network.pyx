# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A small convolutional network that visits only chosen places of a grid, in 16-bit integers.

A place's cues become CHANNELS activations, which fill one 256-bit register. Each round mixes them with those
of eight neighbours, channel by channel, and then across the channels. A place that was not chosen has
activations of 0. The last round's sums are the outputs. weights.py gives the number formats.

Loops over the channels are the outer ones: compilers unroll the inner loop, and then vectorise them.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memcpy

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.detect.cues._maths cimport only_shorts

import numpy as np


cdef extern from *:
    void* aligned "__builtin_assume_aligned"(const void*, size_t) noexcept nogil

cdef enum:
    HALF_OF_CUES = 12  # compilers unroll no more than 16 steps


@cython.final
cdef class Network:
    def __cinit__(self, const int16_t[::1] weights):
        rounds, rest = divmod(weights.nbytes - (sizeof(Weights) - MAX_ROUNDS * sizeof(Round)), sizeof(Round))
        if rest or not 1 <= rounds <= MAX_ROUNDS:
            raise ValueError("the weights are for another network")
        self.storage = []
        self.visit.weights = <Weights*>self.zeros(sizeof(Weights))
        memcpy(self.visit.weights, &weights[0], weights.nbytes)
        self.visit.rounds = rounds
        for number in range(rounds):
            skew(&self.visit.weights.rounds[number])

    cdef int resize(self, Py_ssize_t rows, Py_ssize_t cols, const int16_t* cues, int cue_step) except -1:
        """Make room to visit every place. Only the pages that a visit touches take memory."""
        cdef Visit* visit = &self.visit
        del self.storage[1:]  # all but the weights
        visit.stride, visit.count, visit.cues, visit.cue_step = cols + 2 * MARGIN, 0, cues, cue_step
        visit.origins = <int32_t*>self.zeros(4 * (rows * cols + 1))
        visit.places = <int32_t*>self.zeros(4 * (rows * cols + 1))
        visit.slots = <int32_t*>self.zeros(4 * (rows + 2 * MARGIN) * visit.stride)
        visit.activations = <int16_t*>self.zeros(2 * CHANNELS * (rows * cols + 1))
        visit.gathered = <int16_t*>self.zeros(4 * CHANNELS * rows * cols)
        return 0

    cdef void* zeros(self, Py_ssize_t size) except NULL:
        cdef uint8_t[::1] memory = np.zeros(size + 64, np.uint8)
        self.storage.append(memory)
        return &memory[-<size_t>&memory[0] & 63]

    cdef void run(self) noexcept nogil:
        """Fill the outputs of the places that `visit` lists."""
        if use_simd():
            run_simd(&self.visit)
        else:
            run_baseline(&self.visit)

    def last_visit(self):
        """For fitting: the (row, column), the cues and the outputs of each place."""
        cdef Visit* visit = &self.visit
        cdef Py_ssize_t i, k
        cues = np.empty((visit.count, CUES), np.int16)
        cdef int16_t[:, ::1] view = cues
        for i in range(visit.count):
            for k in range(CUES):
                view[i, k] = visit.cues[visit.origins[i] + k * visit.cue_step]
        places = np.frombuffer((<char*>visit.places)[:4 * visit.count], np.int32)
        results = np.frombuffer((<char*>outputs(visit, 0))[:2 * CHANNELS * visit.count], np.int16)
        return np.column_stack(np.divmod(places, visit.stride)) - MARGIN, cues, results.reshape(-1, CHANNELS)


cdef void skew(Round* weights) noexcept:
    """Order the mixing weights by diagonals, each of which meets one load from inputs stored twice."""
    cdef Round plain = weights[0]
    cdef Py_ssize_t k, channel
    for k in range(CHANNELS):
        for channel in range(CHANNELS):
            weights.mixing[k][channel] = plain.mixing[(channel + k) % CHANNELS][channel]


cdef baseline_void run_baseline(const Visit* visit) noexcept nogil:
    evaluate(visit)


cdef simd_void run_simd(const Visit* visit) noexcept nogil:
    evaluate(visit)


cdef inline void evaluate(const Visit* visit) noexcept nogil:
    cdef Py_ssize_t i, number, count = visit.count
    cdef int16_t* activations = <int16_t*>aligned(visit.activations, 32) + CHANNELS
    cdef int16_t* gathered = <int16_t*>aligned(visit.gathered, 32)
    cdef const Weights* all_weights = <Weights*>aligned(visit.weights, 32)
    cdef const Round* weights
    for i in range(count):
        visit.slots[visit.places[i]] = (i + 1) * CHANNELS
        enter(all_weights, visit.cues + visit.origins[i], visit.cue_step, activations + i * CHANNELS)
    for number in range(visit.rounds):
        weights = &all_weights.rounds[number]
        for i in range(count):
            mix_places(weights, visit, visit.places[i], 1 + number % 2, gathered + 2 * i * CHANNELS)
        if number < visit.rounds - 1:
            for i in range(count):
                mix_channels(weights, gathered + 2 * i * CHANNELS, False, activations + i * CHANNELS)
        else:
            for i in range(count):
                mix_channels(weights, gathered + 2 * i * CHANNELS, True, activations + i * CHANNELS)
    for i in range(count):
        visit.slots[visit.places[i]] = 0


cdef inline void enter(
    const Weights* weights, const int16_t* cues, Py_ssize_t step, only_shorts out
) noexcept nogil:
    cdef Py_ssize_t k, channel
    cdef int16_t total
    for channel in range(CHANNELS):
        total = weights.entry_bias[channel]
        for k in range(HALF_OF_CUES):
            total += scaled(cues[k * step], weights.entry[k][channel])
        for k in range(HALF_OF_CUES, CUES):
            total += scaled(cues[k * step], weights.entry[k][channel])
        out[channel] = rectified(total)


cdef inline void mix_places(
    const Round* weights, const Visit* visit, Py_ssize_t place, Py_ssize_t reach, only_shorts out
) noexcept nogil:
    cdef Py_ssize_t tap, channel, offset
    cdef const int16_t* neighbours[9]
    cdef int16_t total
    for tap in range(9):
        offset = reach * ((tap // 3 - 1) * visit.stride + tap % 3 - 1)
        neighbours[tap] = visit.activations + visit.slots[place + offset]
    for channel in range(CHANNELS):
        total = weights.spatial_bias[channel]
        for tap in range(9):
            total += scaled(neighbours[tap][channel], weights.spatial[tap][channel])
        out[channel] = out[CHANNELS + channel] = rectified(total)


cdef inline void mix_channels(
    const Round* weights, const int16_t* gathered, bint last, only_shorts out
) noexcept nogil:
    """Before the last round, the mixture is added to the place's activations."""
    cdef Py_ssize_t k, channel
    cdef int16_t total
    for channel in range(CHANNELS):
        total = weights.mixing_bias[channel]
        for k in range(CHANNELS):
            total += scaled(gathered[channel + k], weights.mixing[k][channel])
        out[channel] = total if last else rectified(total + (out[channel] >> 3))


cdef inline int16_t scaled(int16_t activation, int16_t weight) noexcept nogil:
    return <int16_t>((<int32_t>activation * <int32_t>weight) >> 16)


cdef inline int16_t rectified(int16_t total) noexcept nogil:
    """From a sum to an activation."""
    cdef int16_t zero = 0, highest = 4095
    total = total if total > zero else zero
    total = total if total < highest else highest
    return <int16_t>(total << 3)
