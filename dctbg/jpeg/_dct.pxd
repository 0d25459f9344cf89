# cython: cdivision=True
# The 8x8 DCT and its inverse, by Arai, Agui and Nakajima's factorisation, on four lines at a time.
#
# Samples and coefficients are both rows of eight int16. Read as four int32, a row parts into its even and
# its odd columns by shifts alone, which even SSE2 has.

from libc.stdint cimport int16_t, int32_t, uint16_t


cdef extern from * nogil:
    """
    typedef float Floats __attribute__((vector_size(16), aligned(4), may_alias));
    typedef int Ints __attribute__((vector_size(16), aligned(2), may_alias));
    #define dctbg_to_floats(ints) __builtin_convertvector(ints, Floats)
    #if defined(__clang__)
    #define dctbg_pick __builtin_shufflevector
    #else
    #define dctbg_pick(a, b, ...) __builtin_shuffle(a, b, (Ints){__VA_ARGS__})
    #endif
    """
    # Four numbers, on which arithmetic works element by element. A cast between the two keeps the bits.
    ctypedef float Floats
    ctypedef int32_t Ints
    Floats to_floats "dctbg_to_floats"(Ints ints)
    Floats pick "dctbg_pick"(Floats a, Floats b, int, int, int, int)  # from a (0 to 3) and b (4 to 7)


cdef inline Py_ssize_t scale_index(Py_ssize_t v, Py_ssize_t u, bint forward) noexcept nogil:
    """Where the transform looks for the factor of coefficient (v, u)."""
    return 32 * (v // 4) + 4 * u + v % 4 if forward else 32 * (u % 2) + 4 * v + u // 2


cdef inline void prepare_scales(float* scales, const uint16_t* steps, bint forward) noexcept nogil:
    """Join a quantisation table with the gains that the factorisation leaves out: √2 cos(kπ/16)."""
    cdef Py_ssize_t v, u
    cdef double gain
    cdef double[8] gains = [1, 1.387039845, 1.306562965, 1.175875602, 1, 0.785694958, 0.5411961, 0.275899379]
    for v in range(8):
        for u in range(8):
            gain = gains[v] * gains[u] * steps[8 * v + u]
            scales[scale_index(v, u, forward)] = 0.125 / gain if forward else 0.125 * gain


cdef inline void transform(
    const int16_t* source, Py_ssize_t source_stride, int16_t* target, Py_ssize_t target_stride,
    const float* scales, bint forward,
) noexcept nogil:
    """Samples from 0 to 255 to quantised coefficients, or back. Those samples are not yet clamped."""
    cdef Floats rows[2][8]  # by the columns' parity, then by row
    cdef Floats columns[8]  # of the top half, then of the bottom half
    cdef Floats pairs[4]
    cdef Py_ssize_t parity, half, k
    cdef Ints row
    for parity in range(2):
        for k in range(8):
            row = (<const Ints*>(source + k * source_stride))[0]
            rows[parity][k] = to_floats(row << (16 - 16 * parity) >> 16)
            if not forward:
                rows[parity][k] *= (<const Floats*>scales)[8 * parity + k]
        if forward:
            analyse(rows[parity])
            rows[parity][0] -= <float>(8 * 128)
        else:
            synthesise(rows[parity])

    for half in range(2):
        for parity in range(2):
            transpose(&rows[parity][4 * half], &columns[parity], 2)
        if forward:
            analyse(columns)
            for k in range(8):
                columns[k] *= (<const Floats*>scales)[8 * half + k]
        else:
            columns[0] += <float>128.001  # halves, which flat blocks often give, round up as in libjpeg
            synthesise(columns)
        for k in range(4):
            pairs[k] = <Floats>(nearest(columns[2 * k]) & 0xFFFF | nearest(columns[2 * k + 1]) << 16)
        transpose(pairs, pairs, 1)
        for k in range(4):
            (<Ints*>(target + (4 * half + k) * target_stride))[0] = <Ints>pairs[k]


cdef inline Ints nearest(Floats values) noexcept nogil:
    """In the low 16 bits: a float between 2**23 and 2**24 has no room for a fraction."""
    return <Ints>(values + <float>(3 << 22))


cdef inline void transpose(const Floats* lines, Floats* result, Py_ssize_t step) noexcept nogil:
    cdef Floats a = pick(lines[0], lines[1], 0, 4, 1, 5), b = pick(lines[2], lines[3], 0, 4, 1, 5)
    cdef Floats c = pick(lines[0], lines[1], 2, 6, 3, 7), d = pick(lines[2], lines[3], 2, 6, 3, 7)
    result[0], result[step] = pick(a, b, 0, 1, 4, 5), pick(a, b, 2, 3, 6, 7)
    result[2 * step], result[3 * step] = pick(c, d, 0, 1, 4, 5), pick(c, d, 2, 3, 6, 7)


cdef inline void analyse(Floats* x) noexcept nogil:
    """Eight samples to eight frequencies, in place. Sums give the even ones, and differences the odd."""
    cdef Floats s0 = x[0] + x[7], s1 = x[1] + x[6], s2 = x[2] + x[5], s3 = x[3] + x[4]
    cdef Floats d0 = x[0] - x[7], d1 = x[1] - x[6], d2 = x[2] - x[5], d3 = x[3] - x[4]
    cdef Floats slope = s0 - s3, turned = (s1 - s2 + slope) * <float>0.707106781
    x[0], x[4] = (s0 + s3) + (s1 + s2), (s0 + s3) - (s1 + s2)
    x[2], x[6] = slope + turned, slope - turned

    cdef Floats inner = d3 + d2, outer = d1 + d0, middle = (d2 + d1) * <float>0.707106781
    cdef Floats shared = (inner - outer) * <float>0.382683433
    inner, outer = inner * <float>0.5411961 + shared, outer * <float>1.306562965 + shared
    x[1], x[7] = (d0 + middle) + outer, (d0 + middle) - outer
    x[5], x[3] = (d0 - middle) + inner, (d0 - middle) - inner


cdef inline void synthesise(Floats* x) noexcept nogil:
    """Eight frequencies to eight samples, in place: a symmetric part plus an antisymmetric one."""
    cdef Floats bend = x[2] + x[6], turned = (x[2] - x[6]) * <float>1.414213562 - bend
    cdef Floats s0 = (x[0] + x[4]) + bend, s1 = (x[0] - x[4]) + turned
    cdef Floats s3 = (x[0] + x[4]) - bend, s2 = (x[0] - x[4]) - turned

    cdef Floats inner = x[5] - x[3], outer = x[1] - x[7], shared = (inner + outer) * <float>1.847759065
    cdef Floats d0 = (x[1] + x[7]) + (x[5] + x[3])
    cdef Floats d1 = shared - inner * <float>2.61312593 - d0
    cdef Floats d2 = ((x[1] + x[7]) - (x[5] + x[3])) * <float>1.414213562 - d1
    cdef Floats d3 = shared - outer * <float>1.0823922 - d2
    x[0], x[1], x[2], x[3] = s0 + d0, s1 + d1, s2 + d2, s3 + d3
    x[7], x[6], x[5], x[4] = s0 - d0, s1 - d1, s2 - d2, s3 - d3
