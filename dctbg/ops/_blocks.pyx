# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Loops that run the shared kernels over arrays. blocks.py checks the shapes."""

from libc.math cimport copysign, fabs, isnan, sqrt
from libc.stdint cimport int16_t, int32_t

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.ops cimport _kernels as kernels
from dctbg.ops._kernels cimport stored

import numpy as np

TABLE_SHAPE = (kernels.SNR_BINS, kernels.CORRELATION_BINS)


cpdef enum:
    ENERGY
    CORRELATION
    SSD


cdef enum:
    LANES = 8  # sums that are kept side by side

cdef struct Job:
    int measure
    Py_ssize_t count, a_step, b_step  # a step of 0 repeats one block
    double* out


def remove_mean(const stored[:, ::1] blocks, stored[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(blocks.shape[0]):
            kernels.remove_mean(&blocks[i, 0], &out[i, 0])


def measure(int what, const stored[:, ::1] a, const stored[:, ::1] b, double[::1] out):
    """One value for each pair of blocks. Either side may be a single block."""
    cdef Job job = Job(what, out.shape[0], 64 * (a.shape[0] > 1), 64 * (b.shape[0] > 1), &out[0])
    with nogil:
        if use_simd():
            measure_simd(job, &a[0, 0], &b[0, 0])
        else:
            measure_baseline(job, &a[0, 0], &b[0, 0])


cdef baseline_void measure_baseline(Job job, const stored* a, const stored* b) noexcept nogil:
    measure_all(job, a, b)


cdef simd_void measure_simd(Job job, const stored* a, const stored* b) noexcept nogil:
    measure_all(job, a, b)


cdef inline void measure_all(Job job, const stored* a, const stored* b) noexcept nogil:
    """Use the detector's integer kernel where it is exact and faster, and else double precision."""
    cdef Py_ssize_t i, k
    cdef int16_t[64] narrow_a, narrow_b
    for i in range(job.count):
        if stored is int16_t:
            job.out[i] = measure_pair(job.measure, a, b, is_small(a) and (a == b or is_small(b)))
        elif stored is int32_t and job.measure == CORRELATION and is_small(a) and is_small(b):
            for k in range(64):
                narrow_a[k], narrow_b[k] = <int16_t>a[k], <int16_t>b[k]
            job.out[i] = measure_pair[int16_t](CORRELATION, narrow_a, narrow_b, True)
        else:
            job.out[i] = measure_pair(job.measure, a, b, False)
        a += job.a_step
        b += job.b_step


cdef inline bint is_small(const stored* block) noexcept nogil:
    """Whether all values are within ±2048, so that 64 squared differences fit in 31 bits."""
    cdef Py_ssize_t k
    cdef stored bits = 0
    if stored is int16_t or stored is int32_t:
        for k in range(64):
            bits |= block[k] + 2048
    return 0 <= bits < 4096


cdef inline double measure_pair(int what, const stored* a, const stored* b, bint small) noexcept nogil:
    if what == ENERGY:
        return ac_dot(a, a, small)
    if what == SSD:
        return ssd(a, b, small)
    cdef double square = kernels.signed_square_correlation(
        ac_dot(a, b, small), ac_dot(a, a, small), ac_dot(b, b, small)
    )
    return copysign(1 if fabs(square) > 1 else sqrt(fabs(square)), square)


cdef inline double ac_dot(const stored* a, const stored* b, bint small) noexcept nogil:
    """The dot product of two blocks without their means."""
    cdef Py_ssize_t row, lane
    cdef double[LANES] sums
    if stored is int16_t:
        if small:
            return kernels.integer_dot(a, b) - a[0] * b[0]
    for lane in range(LANES):
        sums[lane] = <double>a[lane] * b[lane]
    sums[0] = 0
    for row in range(1, 64 // LANES):
        for lane in range(LANES):
            sums[lane] += <double>a[LANES * row + lane] * b[LANES * row + lane]
    return add_up(sums)


cdef inline double ssd(const stored* a, const stored* b, bint small) noexcept nogil:
    cdef Py_ssize_t k, row, lane
    cdef int16_t[64] gaps
    cdef double[LANES] sums
    cdef double gap
    if stored is int16_t:
        if small:
            for k in range(64):
                gaps[k] = a[k] - b[k]
            return kernels.integer_dot(gaps, gaps)
    for lane in range(LANES):
        sums[lane] = 0
    for row in range(64 // LANES):
        for lane in range(LANES):
            gap = <double>a[LANES * row + lane] - b[LANES * row + lane]
            sums[lane] += gap * gap
    return add_up(sums)


cdef inline double add_up(const double* sums) noexcept nogil:
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


def table_cells(const double[::1] correlation, const double[::1] snr):
    cells = np.empty(correlation.shape[0], np.int32)
    cdef int32_t[::1] out = cells
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = kernels.table_cell(correlation[i] * fabs(correlation[i]), snr[i] * snr[i])
    return cells


def quantile_step(double[::1] estimate, const double[::1] sample, double up, double down):
    """Move each estimate towards its sample. NaN stands for no sample, and for no estimate yet."""
    cdef Py_ssize_t i
    for i in range(estimate.shape[0]):
        if isnan(estimate[i]):
            estimate[i] = sample[i]
        elif not isnan(sample[i]):
            estimate[i] = kernels.quantile_step(estimate[i], sample[i], up, down)
