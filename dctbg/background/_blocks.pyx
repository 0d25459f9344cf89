# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The two passes over a frame's blocks: cutting patches from them, and adding them to the mean."""

from libc.stdint cimport int16_t

from dctbg._cpu cimport simd_void, baseline_void, use_simd


def cut(
    const int16_t[:, :, :, ::1] blocks,
    const float[:, ::1] steps,
    float lift,
    Py_ssize_t down,
    Py_ssize_t across,
    Py_ssize_t keep,
    float[:, :, :] patches,
):
    """Write each block's lowest coefficients, times `steps` and with `lift` added to DC, to its cell's patch.

    Cells that reach past the plane repeat its last blocks.
    """
    cdef Py_ssize_t row, col, y, x, v, u
    cdef Py_ssize_t last_row = blocks.shape[0] - 1, last_col = blocks.shape[1] - 1
    cdef const int16_t* block
    cdef const float* step = &steps[0, 0]
    cdef float* out
    if patches.shape[2] < down * across * keep * keep or patches.strides[2] != sizeof(float):
        raise ValueError("the patches do not fit the blocks")
    with nogil:
        for row in range(patches.shape[0]):
            for col in range(patches.shape[1]):
                out = &patches[row, col, 0]
                for y in range(row * down, (row + 1) * down):
                    for x in range(col * across, (col + 1) * across):
                        block = &blocks[min(y, last_row), min(x, last_col), 0, 0]
                        for v in range(keep):
                            for u in range(keep):
                                out[v * keep + u] = block[8 * v + u] * step[8 * v + u]
                        out[0] += lift
                        out += keep * keep


cdef struct Sum:
    Py_ssize_t count
    const int16_t* blocks
    const float* steps
    const float* weights
    float* total


def add(
    const int16_t[:, :, :, ::1] blocks,
    const float[:, ::1] steps,
    const float[:, ::1] weights,
    float[:, :, :, ::1] total,
):
    """`total += blocks * steps * weights`, with a weight for each block."""
    cdef Py_ssize_t count = weights.size
    if not blocks.size == total.size == 64 * count:
        raise ValueError("the weights and the total do not fit the blocks")
    cdef Sum job = Sum(count, &blocks[0, 0, 0, 0], &steps[0, 0], &weights[0, 0], &total[0, 0, 0, 0])
    with nogil:
        if use_simd():
            add_simd(job)
        else:
            add_baseline(job)


cdef baseline_void add_baseline(Sum job) noexcept nogil:
    add_all(job)


cdef simd_void add_simd(Sum job) noexcept nogil:
    add_all(job)


cdef inline void add_all(Sum job) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef float weight
    cdef float[64] steps
    for k in range(64):
        steps[k] = job.steps[k]
    for i in range(job.count):
        weight = job.weights[i]
        if weight:
            for k in range(64):
                job.total[64 * i + k] += job.blocks[64 * i + k] * steps[k] * weight
