"""Which instruction set the kernels use: the best that this CPU has, unless DCTBG_CPU names another."""

import os

LEVELS = ("baseline", SIMD_NAME.decode()) if HAS_SIMD else ("baseline",)

cdef bint simd = False


cdef bint use_simd() noexcept nogil:
    return simd


def level() -> str:
    return LEVELS[simd]


def set_level(name: str) -> None:
    global simd
    if name not in LEVELS:
        raise ValueError(f"DCTBG_CPU must be {' or '.join(LEVELS)} on this CPU, not {name!r}")
    simd = name != "baseline"


set_level(os.environ.get("DCTBG_CPU") or LEVELS[-1])
