"""Time dctbg beside its peers, on one core, on generated streams or on the first frames of any source.

read, detect and mask are the jobs of `dctbg bench`, with jpeglib as one more peer. The jobs of toolkit.py
run only when named. --matrix varies one thing at a time about a 640x480 stream, at each
CPU level, and lists the smallest speed-ups first. The peers use their best instructions at every level.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import toolkit

import dctbg
from dctbg import _cpu
from dctbg.bench import machine, report, streams
from dctbg.bench.contenders import installed_peers, our_stages
from dctbg.bench.harness import Contender, measure
from dctbg.bench.scene import Scene

JOBS = "read", "detect", "mask", *toolkit.JOBS
SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080)

EMPTY, CROWDED = {"vehicles": 0, "walkers": 0}, {"vehicles": 10, "walkers": 30}
MATRIX: list[tuple[tuple[int, int], dict[str, Any], dict[str, Any]]] = [  # size, scene, coding
    *((size, {}, {}) for size in [(160, 120), *SIZES, (982, 737), (3840, 2160)]),
    *(((640, 480), {}, {"quality": quality}) for quality in (30, 95, 100)),
    *(((640, 480), {}, {"sampling": sampling}) for sampling in ("4:2:2", "4:4:4", "gray")),
    *(((640, 480), {}, {"restart": restart}) for restart in (2, 40)),
    *(((640, 480), scene, {}) for scene in (EMPTY, CROWDED)),
    ((640, 480), {}, {"optimize": True}),
    ((160, 120), {}, {"optimize": True}),
    ((160, 120), CROWDED, {"quality": 30, "sampling": "gray"}),
    ((1920, 1080), EMPTY, {"quality": 30}),
    ((1920, 1080), CROWDED, {"quality": 95, "sampling": "4:2:2", "restart": 8}),
]


def matrix_streams() -> Iterator[streams.Stream]:
    for (width, height), scene, coding in MATRIX:
        name = " ".join([f"{width}x{height}", *(f"{key}={value}" for key, value in (scene | coding).items())])
        yield streams.generated(name, Scene(width, height, seed=1, **scene), **coding)


def print_matrix(contenders: list[Contender], played: Iterator[streams.Stream], seconds: float) -> None:
    results = []
    for stream in played:
        for level in _cpu.LEVELS:
            _cpu.set_level(level)
            for timing in measure(contenders, stream.jpegs, seconds):
                if timing.speed_up:
                    results.append(
                        (timing.speed_up, timing.seconds, timing.contender.name, level, stream.name)
                    )
    for speed_up, taken, name, level, stream_name in sorted(results):
        print(f"{speed_up:6.2f}x{taken * 1e6:9,.0f} us  {name:27}{level:10}{stream_name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--only", choices=JOBS, action="append", help="a job to time; repeatable")
    parser.add_argument("--matrix", action="store_true")
    parser.add_argument("--seconds", type=float, default=4, help="time for each stream (default: 4)")
    arguments = parser.parse_args()

    played = (streams.generated("generated street", Scene(*size)) for size in SIZES)
    if arguments.sources:
        played = (streams.recorded(source) for source in arguments.sources)
    elif arguments.matrix:
        played = matrix_streams()
    with tempfile.TemporaryDirectory() as folder:
        everyone = our_stages() + installed_peers() + toolkit.contenders(Path(folder))
        contenders = [contender for contender in everyone if contender.job in (arguments.only or JOBS[:3])]
        print(f"dctbg {dctbg.__version__} on one core of {machine.cpu_name()}")
        if arguments.matrix:
            print_matrix(contenders, played, arguments.seconds)
            return
        for stream in played:
            print(f"\n{stream}; {_cpu.level()} kernels")
            print(report.table(measure(contenders, stream.jpegs, arguments.seconds), stream.fps), flush=True)


if __name__ == "__main__":
    main()
