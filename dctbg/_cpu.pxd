# One kernel body, compiled once for each instruction set.
#
# A kernel is a `cdef inline` function. Two thin wrappers call it, one declared `baseline_void` and one
# `avx2_void`; `flatten` inlines the body into each, so that each gets its own instructions.

cdef extern from *:
    """
    #define DCTBG_BASELINE __attribute__((flatten, noinline, optimize("O3")))
    #if defined(__x86_64__)
    #define DCTBG_AVX2 DCTBG_BASELINE __attribute__((target("avx2,bmi,bmi2,movbe")))
    #define DCTBG_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    #else
    #define DCTBG_AVX2 DCTBG_BASELINE
    #define DCTBG_HAS_AVX2 0
    #endif
    """
    ctypedef void baseline_void "DCTBG_BASELINE void"
    ctypedef void avx2_void "DCTBG_AVX2 void"
    const bint HAS_AVX2 "DCTBG_HAS_AVX2"

cdef bint use_avx2() noexcept nogil
