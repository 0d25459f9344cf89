# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Loops that run the shared kernels over arrays. blocks.py checks the shapes."""

from libc.math cimport copysign, fabs, isnan, sqrt
from libc.stdint cimport int16_t, int32_t

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.ops cimport _kernels as kernels
from dctbg.ops._kernels cimport coefficient, stored

import numpy as np

TABLE_SHAPE = (kernels.SNR_BINS, kernels.CORRELATION_BINS)


cpdef enum:
    ENERGY
    CORRELATION
    SSD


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
    """Use the detector's integer kernels where they are exact, and else the same in double precision."""
    cdef Py_ssize_t i, k
    cdef int16_t[64] narrow_a, narrow_b
    cdef double[64] wide_a, wide_b
    for i in range(job.count):
        if stored is double:
            job.out[i] = measure_pair(job.measure, a, b)
        elif not sums_fit(a, b):
            for k in range(64):
                wide_a[k], wide_b[k] = a[k], b[k]
            job.out[i] = measure_pair[double](job.measure, wide_a, wide_b)
        elif stored is int16_t:
            job.out[i] = measure_pair(job.measure, a, b)
        else:
            for k in range(64):
                narrow_a[k], narrow_b[k] = <int16_t>a[k], <int16_t>b[k]
            job.out[i] = measure_pair[int16_t](job.measure, narrow_a, narrow_b)
        a += job.a_step
        b += job.b_step


cdef inline bint sums_fit(const stored* a, const stored* b) noexcept nogil:
    """Whether all values are integers within ±2048, so that 64 squared differences fit in 31 bits."""
    cdef Py_ssize_t i
    cdef int32_t bits = 0
    if stored is int16_t or stored is int32_t:
        for i in range(64):
            bits |= (a[i] + 2048) | (b[i] + 2048)
        return 0 <= bits < 4096
    else:
        return False


cdef inline double measure_pair(int what, const coefficient* a, const coefficient* b) noexcept nogil:
    cdef coefficient[64] gap
    cdef Py_ssize_t i
    if what == ENERGY:
        return kernels.ac_dot(a, a)
    if what == SSD:
        for i in range(64):
            gap[i] = a[i] - b[i]
        return kernels.ac_dot(&gap[0], &gap[0]) + gap[0] * gap[0]
    cdef double square = kernels.signed_square_correlation(
        kernels.ac_dot(a, b), kernels.ac_dot(a, a), kernels.ac_dot(b, b)
    )
    return copysign(1 if fabs(square) > 1 else sqrt(fabs(square)), square)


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
