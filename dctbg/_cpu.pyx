"""Which instruction set the kernels use: the best that this CPU has, unless DCTBG_CPU names another."""

import os

LEVELS = ("baseline", "avx2") if HAS_AVX2 else ("baseline",)

cdef bint avx2 = False


cdef bint use_avx2() noexcept nogil:
    return avx2


def level() -> str:
    return "avx2" if avx2 else "baseline"


def set_level(name: str) -> None:
    global avx2
    if name not in LEVELS:
        raise ValueError(f"DCTBG_CPU must be {' or '.join(LEVELS)} on this CPU, not {name!r}")
    avx2 = name == "avx2"


set_level(os.environ.get("DCTBG_CPU") or LEVELS[-1])
