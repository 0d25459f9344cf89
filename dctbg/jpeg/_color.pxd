# cython: cdivision=True
# JFIF's colour conversion on a row of pixels, in 16-bit arithmetic. Samples are int16, from 0 to 255.
#
# `simd` says which kernel this is compiled into. SSE2 cannot gather every third byte, so there the channels
# are parted by riffling, as one shuffles cards: five riffles of 96 bytes take byte 3 * x + c to 32 * c + x.

from libc.stdint cimport int16_t, uint8_t, uint16_t


cdef extern from *:
    """
    #if defined(__x86_64__)
    #define DCTBG_BASELINE_IS_SSE2 1
    #else
    #define DCTBG_BASELINE_IS_SSE2 0
    #endif
    """
    const bint BASELINE_IS_SSE2 "DCTBG_BASELINE_IS_SSE2"
    # These overlap nothing else, so that loops vectorise.
    ctypedef uint8_t* Bytes "uint8_t* __restrict"
    ctypedef int16_t* Samples "int16_t* __restrict"

cdef enum:
    DECK = 32  # pixels that are converted together; rows of samples are padded to a multiple of it


cdef inline void merge_deck(
    const int16_t* a, const int16_t* b, const int16_t* c, Bytes rgb, bint is_ycc, bint simd
) noexcept nogil:
    """Three components to interleaved pixels."""
    cdef uint8_t[3 * DECK] channels, other
    cdef Py_ssize_t x
    cdef int16_t blue, red
    if is_ycc:
        for x in range(DECK):
            # R = Y + 1.402 Cr, G = Y - 0.34414 Cb - 0.71414 Cr, B = Y + 1.772 Cb
            blue, red = b[x] - 128, c[x] - 128
            channels[x] = clamp(a[x] + red + rounded(times(red, 26345)))
            channels[DECK + x] = clamp(a[x] - red + rounded(times(red, 18734) - times(blue, 22554)))
            channels[2 * DECK + x] = clamp(a[x] + 2 * blue + rounded(times(blue, -14942)))
    else:
        for x in range(DECK):
            channels[x], channels[DECK + x], channels[2 * DECK + x] = a[x], b[x], c[x]
    if simd or not BASELINE_IS_SSE2:
        for x in range(DECK):
            rgb[3 * x], rgb[3 * x + 1] = channels[x], channels[DECK + x]
            rgb[3 * x + 2] = channels[2 * DECK + x]
    else:
        for _ in range(2):
            unriffle(channels, other)
            unriffle(other, channels)
        unriffle(channels, rgb)


cdef inline void split_deck(
    const uint8_t* rgb, Samples luma, Samples cb, Samples cr, bint is_bgr, bint simd
) noexcept nogil:
    """Interleaved pixels to three components."""
    cdef uint8_t[3 * DECK] channels, other
    cdef Py_ssize_t x, reds = 2 * DECK if is_bgr else 0, blues = 2 * DECK - reds
    cdef uint16_t red, green, blue
    if simd or not BASELINE_IS_SSE2:
        for x in range(DECK):
            channels[x], channels[DECK + x] = rgb[3 * x], rgb[3 * x + 1]
            channels[2 * DECK + x] = rgb[3 * x + 2]
    else:
        riffle(rgb, channels)
        for _ in range(2):
            riffle(channels, other)
            riffle(other, channels)
    for x in range(DECK):
        red, green, blue = channels[reds + x], channels[DECK + x], channels[blues + x]
        luma[x] = <uint16_t>(share(red, 19595) + share(green, 38470) + share(blue, 7471) + 129) >> 8
        cb[x] = <uint16_t>(128 * blue - share(red, 11059) - share(green, 21709) + 32894) >> 8
        cr[x] = <uint16_t>(128 * red - share(green, 27439) - share(blue, 5329) + 32894) >> 8


cdef inline void riffle(const uint8_t* deck, Bytes mixed) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(3 * DECK // 2):
        mixed[2 * i], mixed[2 * i + 1] = deck[i], deck[3 * DECK // 2 + i]


cdef inline void unriffle(const uint8_t* mixed, Bytes deck) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(3 * DECK // 2):
        deck[i], deck[3 * DECK // 2 + i] = mixed[2 * i], mixed[2 * i + 1]


cdef inline int16_t times(int16_t value, int16_t factor) noexcept nogil:
    """`value * factor / 65536`, in 256ths."""
    return (<int16_t>(value * 256) * factor) >> 16


cdef inline uint16_t share(uint16_t value, uint16_t factor) noexcept nogil:
    """As `times`, without signs."""
    return (<unsigned int><uint16_t>(value * 256) * factor) >> 16


cdef inline int16_t rounded(int16_t value) noexcept nogil:
    return <int16_t>(value + 128) >> 8


cdef inline int16_t clamp(int16_t value) noexcept nogil:
    return min(max(value, <int16_t>0), <int16_t>255)
