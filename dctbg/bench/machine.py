"""What a benchmark ran on, and how much memory detection takes there."""

import platform
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import dctbg


def cpu_name() -> str:
    """The board's name where Linux gives one, as on a Raspberry Pi, or else the processor's."""
    name = _proc_field("cpuinfo", "Model") or _proc_field("cpuinfo", "model name") or platform.processor()
    return f"{name} ({platform.machine()})" if name else platform.machine()


def peak_memory(jpegs: Sequence[bytes]) -> int:
    """The peak resident bytes of a fresh Python process that detects motion in these frames."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_detect_and_weigh, jpegs).result()


def _detect_and_weigh(jpegs: Sequence[bytes]) -> int:
    detector = dctbg.Detector()
    for jpeg in jpegs:
        detector.detect(jpeg)
    if sys.platform == "linux":  # getrusage would give the parent's peak
        return int(_proc_field("self/status", "VmHWM").removesuffix("kB")) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _proc_field(file: str, key: str) -> str:
    path = Path("/proc", file)
    found = path.exists() and re.search(rf"^{key}\s*:(.*)", path.read_text(errors="replace"), re.MULTILINE)
    return found[1].strip() if found else ""
