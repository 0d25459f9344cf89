# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Loops that run the shared kernels over arrays. blocks.py checks the shapes."""

from libc.math cimport copysign, fabs, isnan, sqrt
from libc.stdint cimport int16_t, int32_t, uint16_t

from dctbg._cpu cimport avx2_void, baseline_void, use_avx2
from dctbg.ops cimport _kernels as kernels
from dctbg.ops._kernels cimport coefficient

import numpy as np

TABLE_SHAPE = (kernels.SNR_BINS, kernels.CORRELATION_BINS)


cpdef enum Measure:
    ENERGY
    CORRELATION
    SSD


cdef struct Job:
    Measure measure
    Py_ssize_t count, a_step, b_step  # a step of 0 repeats one block
    double* out


def remove_mean(const coefficient[:, ::1] blocks, coefficient[:, ::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(blocks.shape[0]):
            kernels.remove_mean(&blocks[i, 0], &out[i, 0])


def measure(Measure what, const coefficient[:, ::1] a, const coefficient[:, ::1] b, double[::1] out):
    """One value for each pair of blocks. Either side may be a single block."""
    cdef Job job = Job(what, out.shape[0], 64 * (a.shape[0] > 1), 64 * (b.shape[0] > 1), &out[0])
    with nogil:
        if use_avx2():
            measure_avx2(job, &a[0, 0], &b[0, 0])
        else:
            measure_baseline(job, &a[0, 0], &b[0, 0])


cdef baseline_void measure_baseline(Job job, const coefficient* a, const coefficient* b) noexcept nogil:
    measure_all(job, a, b)


cdef avx2_void measure_avx2(Job job, const coefficient* a, const coefficient* b) noexcept nogil:
    measure_all(job, a, b)


cdef inline void measure_all(Job job, const coefficient* a, const coefficient* b) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef double[64] wide_a, wide_b
    for i in range(job.count):
        if coefficient is double:
            job.out[i] = measure_pair(job.measure, a, b)
        elif sums_fit(a, b):
            job.out[i] = measure_pair(job.measure, a, b)
        else:
            for k in range(64):
                wide_a[k], wide_b[k] = a[k], b[k]
            job.out[i] = measure_pair[double](job.measure, wide_a, wide_b)
        a += job.a_step
        b += job.b_step


cdef inline bint sums_fit(const int16_t* a, const int16_t* b) noexcept nogil:
    """Whether all values are within ±2048, so that 64 squared differences fit in 31 bits."""
    cdef Py_ssize_t i
    cdef uint16_t bits = 0
    for i in range(64):
        bits |= <uint16_t>(a[i] + 2048) | <uint16_t>(b[i] + 2048)
    return bits < 4096


cdef inline double measure_pair(Measure what, const coefficient* a, const coefficient* b) noexcept nogil:
    cdef coefficient[64] x, y
    cdef Py_ssize_t i
    if what == SSD:
        for i in range(64):
            x[i] = a[i] - b[i]
        return kernels.dot(&x[0], &x[0])
    kernels.remove_mean(a, &x[0])
    cdef double energy = kernels.dot(&x[0], &x[0])
    if what == ENERGY:
        return energy
    kernels.remove_mean(b, &y[0])
    cdef double square = kernels.signed_square_correlation(
        kernels.dot(&x[0], &y[0]), energy, kernels.dot(&y[0], &y[0])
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
