# cython: cdivision=True
# Small functions that vectorise. A "level" is the base-2 logarithm of a squared distance.
#
# The model is compiled with single-precision constants, as one double would halve a loop's width.

from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

from dctbg.ops._kernels cimport float_bits

# Pointers to memory that no other pointer of the function reaches, which lets short loops vectorise.
cdef extern from *:
    ctypedef int16_t* only_shorts "int16_t* __restrict"
    ctypedef float* only_floats "float* __restrict"

# What running means settle on in place of 0, which they would approach through slow, denormal numbers.
cdef extern from *:
    const float NEARLY_ZERO "1e-4f"

cdef enum:
    CUE_UNIT = 1024  # what stands for 1 in a network's input
    ONE_AS_BITS = 127 << 23
    OCTAVE_AS_BITS = 1 << 23


cdef inline float level(float value) noexcept nogil:
    """log2 to within 0.09, read off the float's bits."""
    return <float>(float_bits(value) - ONE_AS_BITS) * (1 / <float>OCTAVE_AS_BITS)


cdef inline float unlevel(float exponent) noexcept nogil:
    """The inverse of `level`, for exponents within 126 of 0."""
    cdef int32_t bits = <int32_t>(exponent * <float>OCTAVE_AS_BITS) + ONE_AS_BITS
    cdef float value
    memcpy(&value, &bits, 4)
    return value


cdef inline float square(float value) noexcept nogil:
    return value * value


cdef inline float least(float a, float b) noexcept nogil:
    return a if a < b else b


cdef inline float most(float a, float b) noexcept nogil:
    return a if a > b else b


cdef inline float between(float low, float value, float high) noexcept nogil:
    """A NaN becomes `low`."""
    return least(most(value, low), high)


cdef inline float mix(float old, float new, float share) noexcept nogil:
    return old + share * (new - old)


cdef inline float contrast(float a, float b, float padding) noexcept nogil:
    """Close to ln(a / b) for similar values, but bounded by 2. The padding quietens dark, noisy ones."""
    return 2 * (a - b) / (a + b + 2 * padding)


cdef inline float shadow_gain(float shown, float known) noexcept nogil:
    """The factor that would explain a change of brightness as a cast shadow does."""
    return between(0.2, (shown + 4) / (known + 4), 3)


cdef inline float residual(float shown_energy, float product, float known_energy, float gain) noexcept nogil:
    """|shown - gain * known|², from their dot products."""
    return most(shown_energy - gain * (2 * product - gain * known_energy), 0)


cdef inline float probability(float log_odds) noexcept nogil:
    return 1 / (1 + unlevel(between(-20, -1.4427 * log_odds, 20)))


cdef inline int16_t cue(float value) noexcept nogil:
    return <int16_t><int32_t>(value * <float>CUE_UNIT)


cdef inline int16_t level_cue(float value) noexcept nogil:
    """Levels span about 16, and a network likes inputs that span about 4."""
    return <int16_t><int32_t>(value * <float>(CUE_UNIT // 4))


cdef inline int16_t log_cue(float value) noexcept nogil:
    """`level_cue(level(value))`, in two integer operations."""
    return <int16_t>((float_bits(value) - ONE_AS_BITS) >> 15)
