"""Time `dctbg scan` as a whole process: beside bare `detect`, beside DVR-Scan, and with -j 2 beside -j 1.

    python benchmarks/scan.py [FILE] [--dvr-scan PATH]

FILE, or else a generated street, is repeated to make a long recording. Install DVR-Scan in an environment
of its own: pip install dvr-scan-headless
"""

import argparse
import itertools
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from recordings import FPS, record

import dctbg
from dctbg.bench.scene import Scene

SCAN = [sys.executable, "-m", "dctbg", "scan", "--json"]


def timed_process(command: Sequence[str | Path]) -> tuple[float, float]:
    """CPU seconds, those of its children included, and wall seconds."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - began


def timed_detect(jpegs: Sequence[bytes]) -> float:
    """CPU seconds of `detect` alone, on frames that are already in memory."""
    detect, began = dctbg.Detector().detect, time.process_time()
    for jpeg in jpegs:
        detect(jpeg)
    return time.process_time() - began


def beside_detect(kind: str, jpegs: Sequence[bytes], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:  # one at a time, so that it stays in the page cache
        file = record(Path(folder), kind, jpegs)
        times = [(timed_process([*SCAN, file])[0], timed_detect(jpegs)) for _ in range(rounds)]
    scan, detect = (min(seconds) / len(jpegs) * 1e6 for seconds in zip(*times, strict=True))
    print(f"scan {kind:11} {scan:6.1f} µs a frame, detect {detect:.1f}: {detect / scan:.0%} (target 80%)")


def beside_dvr_scan(file: Path, program: str) -> None:
    theirs, ours = (
        timed_process([program, "-i", file, "--scan-only", "--quiet"])[0],
        timed_process([*SCAN, file])[0],
    )
    print(f"DVR-Scan         {theirs:6.2f} s of CPU, {theirs / ours:.1f}x scan's {ours:.2f} s (target 10x)")


def two_jobs_beside_one(file: Path, count: int) -> None:
    archive = file.with_name("archive")
    archive.mkdir()
    for number in range(count):
        os.link(file, archive / f"{number}{file.suffix}")
    one, two = (timed_process([*SCAN, archive, "-j", jobs])[1] for jobs in "12")
    print(
        f"{count} files, -j 1   {one:6.2f} s by the clock; -j 2 {two:.2f} s: {one / two:.2f}x (target 1.8x)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?")
    parser.add_argument("--size", default="320x240", help="of the generated street")
    parser.add_argument("--frames", type=int, default=90_000, help="of the long recording: an hour")
    parser.add_argument("--kinds", nargs="+", default=["mjpeg", "avi"], help="also mkv, mov and folder")
    parser.add_argument("--files", type=int, default=8, help="copies of it for -j; 0 leaves that out")
    parser.add_argument("--rounds", type=int, default=3, help="beside detect, the best of this many")
    parser.add_argument("--dvr-scan", default=shutil.which("dvr-scan"), metavar="PATH")
    options = parser.parse_args()

    width, height = map(int, options.size.split("x"))
    frames = dctbg.open(options.file) if options.file else Scene(width, height, arrival=5).frames(30 * FPS)
    jpegs = list(itertools.islice(itertools.cycle(frame.data for frame in frames), options.frames))
    for kind in options.kinds:
        beside_detect(kind, jpegs, options.rounds)
    with tempfile.TemporaryDirectory() as folder:
        if options.dvr_scan:
            beside_dvr_scan(record(Path(folder), "avi", jpegs), options.dvr_scan)
        if options.files:
            two_jobs_beside_one(record(Path(folder), "mjpeg", jpegs), options.files)


if __name__ == "__main__":
    main()
