"""Count instructions and simulated cache misses a frame with callgrind, as a stand-in for a weak CPU.

All contenders are held to baseline x86-64 (SSE2), with 32 kB first-level caches and a 512 kB last level.
These are counts, not timings. Needs valgrind, simplejpeg and OpenCV, and takes a few minutes.
"""

import argparse
import os
import pickle
import re
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from dctbg.bench import streams
from dctbg.bench.contenders import installed_peers, our_stages
from dctbg.bench.harness import Contender, to_and_fro
from dctbg.bench.scene import Scene

CACHES = "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=524288,8,64"
BASELINE = {
    "DCTBG_CPU": "baseline",
    "JSIMD_FORCESSE2": "1",
    "OPENCV_CPU_DISABLE": "SSE4.1,SSE4.2,FP16,AVX,AVX2",
    "OPENCV_IPP": "disabled",
    "OPENBLAS_NUM_THREADS": "1",
}


def contenders() -> list[Contender]:
    return [one for one in our_stages() + installed_peers() if one.ours or one.job != "read"]


def play(jpegs: list[bytes]) -> None:
    """Under callgrind: each contender makes two passes, the first to warm up. getppid dumps the counts."""
    for contender in contenders():
        work, frames = contender.start(), to_and_fro(jpegs)
        for _ in range(2):
            for jpeg in islice(frames, len(jpegs)):
                work(jpeg)
            os.getppid()


def count(jpegs: list[bytes]) -> list[dict[str, int]]:
    """Callgrind's totals for each contender's second pass."""
    with tempfile.TemporaryDirectory() as folder:
        callgrind = ["valgrind", "-q", "--tool=callgrind", *CACHES, "--dump-before=getppid"]
        command = [*callgrind, f"--callgrind-out-file={folder}/dump", sys.executable, __file__, "--play"]
        subprocess.run(command, input=pickle.dumps(jpegs), env=os.environ | BASELINE, check=True)
        dumps = sorted(Path(folder).glob("dump.*"), key=lambda path: int(path.suffix[1:]))
        return [totals(path.read_text(errors="replace")) for path in dumps[1::2]]


def totals(dump: str) -> dict[str, int]:
    fields = dict(re.findall(r"^(events|summary): (.*)", dump, re.MULTILINE))
    events = fields["events"].split()
    return dict.fromkeys(events, 0) | dict(zip(events, map(int, fields["summary"].split()), strict=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", nargs="?", help="default: a generated 320x240 street")
    parser.add_argument("--frames", type=int, default=streams.FRAMES, help="at most this many")
    parser.add_argument("--play", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.play:
        play(pickle.load(sys.stdin.buffer))
        return

    if arguments.source:
        stream = streams.recorded(arguments.source)
    else:
        stream = streams.generated("generated street", Scene(320, 240))
    jpegs = stream.jpegs[: arguments.frames]
    counts = count(jpegs)
    print(f"{stream}\n{'for each frame':28}{'instructions':>14}{'32 kB misses':>14}{'512 kB misses':>15}")
    for contender, counted in zip(contenders(), counts, strict=True):
        first = counted["I1mr"] + counted["D1mr"] + counted["D1mw"]
        last = counted["ILmr"] + counted["DLmr"] + counted["DLmw"]
        instructions, first, last = (total // len(jpegs) for total in (counted["Ir"], first, last))
        print(f"{contender.name:28}{instructions:14,}{first:14,}{last:15,}")


if __name__ == "__main__":
    main()
