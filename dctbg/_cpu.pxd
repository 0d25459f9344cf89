# One kernel body, compiled once for each instruction set.
#
# A kernel is a `cdef inline` function. Two thin wrappers call it, one declared `baseline_void` and one
# `simd_void`; `flatten` inlines the body into each, so that each gets its own instructions.
# The second is for AVX2 on x86-64 and for NEON on 32-bit ARM. On aarch64 the baseline has NEON.

cdef extern from *:
    """
    #if defined(__clang__)
    #define DCTBG_BASELINE __attribute__((flatten, noinline))
    #else
    #define DCTBG_BASELINE __attribute__((flatten, noinline, optimize("O3")))
    #endif

    #if defined(__x86_64__)
    #define DCTBG_SIMD DCTBG_BASELINE __attribute__((target("avx2,bmi,bmi2,movbe")))
    #define DCTBG_SIMD_NAME "avx2"
    #define DCTBG_HAS_SIMD (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    #elif defined(__arm__) && defined(__ARM_FP) && !defined(__ARM_NEON) && !defined(__clang__) && __linux__
    #include <sys/auxv.h>
    #define DCTBG_SIMD DCTBG_BASELINE __attribute__((target("arch=armv7-a,fpu=neon")))
    #define DCTBG_SIMD_NAME "neon"
    #define DCTBG_HAS_SIMD (getauxval(AT_HWCAP) >> 12 & 1)  /* HWCAP_NEON, which musl does not name */
    #else
    #define DCTBG_SIMD DCTBG_BASELINE
    #define DCTBG_SIMD_NAME ""
    #define DCTBG_HAS_SIMD 0
    #endif
    """
    ctypedef void baseline_void "DCTBG_BASELINE void"
    ctypedef void simd_void "DCTBG_SIMD void"
    const char* SIMD_NAME "DCTBG_SIMD_NAME"
    const bint HAS_SIMD "DCTBG_HAS_SIMD"

cdef bint use_simd() noexcept nogil
