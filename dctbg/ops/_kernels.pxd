# cython: cdivision=True
# The arithmetic that dctbg.ops and the detectors share. A block is 64 coefficients with DC first;
# the order of the rest does not matter, as long as it is the same in every block.

from cython cimport floating
from libc.float cimport DBL_MIN, FLT_MIN
from libc.math cimport fabs, fabsf
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

ctypedef fused stored:
    int16_t
    int32_t
    float
    double

ctypedef fused number:
    int16_t
    float
    double

# The axes of a MatchTable. Both are logarithmic, and a bin is read off a float's leading bits.
cdef enum:
    SNR_BINS = 32  # snr² from 2^2 to 2^18, two bins an octave
    CORRELATION_BINS = 80  # 1 - c|c| from 2^-9 to 2, eight bins an octave


cdef inline int32_t integer_dot(const int16_t* a, const int16_t* b) noexcept nogil:
    """The sum wraps at 2^31, which no 8-bit picture reaches."""
    cdef Py_ssize_t i
    cdef int32_t total = 0
    for i in range(64):
        total += a[i] * b[i]
    return total


cdef inline void remove_mean(const stored* block, stored* out) noexcept nogil:
    memcpy(out, block, 64 * sizeof(stored))
    out[0] = 0


cdef inline void dequantize(const int16_t* block, const int16_t* steps, int16_t* out) noexcept nogil:
    """With `remove_mean` applied to the steps, this removes the block's mean at no cost."""
    cdef Py_ssize_t i
    for i in range(64):
        out[i] = block[i] * steps[i]


cdef inline floating signed_square_correlation(
    floating product, floating energy_a, floating energy_b
) noexcept nogil:
    """c|c| for the correlation c of eq. 1, which needs no root. It is 0 if either block is flat."""
    if floating is float:
        return product * fabsf(product) / (energy_a * energy_b + FLT_MIN)
    else:
        return product * fabs(product) / (energy_a * energy_b + DBL_MIN)


cdef inline number quantile_step(number estimate, number sample, number up, number down) noexcept nogil:
    """Eq. 5: move a fixed step towards the sample. A step stops at the sample, so it cannot oscillate."""
    cdef number highest = estimate + up, lowest = estimate - down
    sample = sample if sample < highest else highest
    return sample if sample > lowest else lowest


cdef inline int32_t table_cell(float signed_square, float snr_squared) noexcept nogil:
    """The index into a flattened MatchTable. Any floats, NaN included, give one that is inside it."""
    cdef int32_t row = (float_bits(snr_squared) - float_bits(4)) >> 22
    cdef int32_t col = (float_bits(<float>1 - signed_square) >> 20) - (float_bits(1.0 / 512) >> 20)
    return clamp(row, SNR_BINS - 1) * CORRELATION_BINS + clamp(col, CORRELATION_BINS - 1)


cdef inline int32_t float_bits(float value) noexcept nogil:
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline int32_t clamp(int32_t value, int32_t highest) noexcept nogil:
    value = value if value > 0 else 0
    return value if value < highest else highest
