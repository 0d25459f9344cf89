# Copying and clearing blocks in vector registers, which are `wide` in an AVX2 kernel.
# For memcpy and memset, GCC and glibc would pick narrower registers or slow string instructions.

from libc.stdint cimport int16_t


cdef extern from *:
    """
    typedef unsigned short dctbg_narrow __attribute__((vector_size(16), aligned(2), may_alias));
    typedef unsigned short dctbg_wide __attribute__((vector_size(32), aligned(2), may_alias));
    #define dctbg_narrow_from(first) ((dctbg_narrow){(unsigned short)(first)})
    #define dctbg_wide_from(first) ((dctbg_wide){(unsigned short)(first)})
    #if defined(__x86_64__)
    #include <emmintrin.h>
    #define dctbg_store_past_cache(target, value) _mm_stream_si128((__m128i*)(target), (__m128i)(value))
    #define dctbg_finish_stores() _mm_sfence()
    #else
    #define dctbg_store_past_cache(target, value) (*(target) = (value))
    #define dctbg_finish_stores()
    #endif
    """
    ctypedef int Narrow "dctbg_narrow"
    ctypedef int Wide "dctbg_wide"
    # A vector of this value, then zeros.
    Narrow narrow_from "dctbg_narrow_from"(int first) noexcept nogil
    Wide wide_from "dctbg_wide_from"(int first) noexcept nogil
    void store_past_cache "dctbg_store_past_cache"(Narrow* target, Narrow value) noexcept nogil
    void finish_stores "dctbg_finish_stores"() noexcept nogil


cdef inline void copy_block(int16_t* target, const int16_t* source, int dc_offset, bint wide) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(4 if wide else 8):
        if wide:
            (<Wide*>target)[k] = (<const Wide*>source)[k] + wide_from(0 if k else dc_offset)
        else:
            (<Narrow*>target)[k] = (<const Narrow*>source)[k] + narrow_from(0 if k else dc_offset)


cdef inline void copy_block_past_cache(int16_t* target, const int16_t* source, int dc_offset) noexcept nogil:
    """The target must be aligned to 16 bytes. Call `finish_stores` before another thread may look."""
    cdef Py_ssize_t k
    for k in range(8):
        store_past_cache(<Narrow*>target + k, (<const Narrow*>source)[k] + narrow_from(0 if k else dc_offset))


cdef inline void clear_block(int16_t* block, bint wide) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(4 if wide else 8):
        if wide:
            (<Wide*>block)[k] = wide_from(0)
        else:
            (<Narrow*>block)[k] = narrow_from(0)


cdef inline void clear_values(int16_t* values, Py_ssize_t count, bint wide) noexcept nogil:
    """The count must be a multiple of 16."""
    cdef Py_ssize_t index
    for index in range(count >> 6):
        clear_block(values + 64 * index, wide)
    for index in range(count >> 6 << 3, count >> 3):
        (<Narrow*>values)[index] = narrow_from(0)
