"""Time each command as a whole process, with each kind of source and output. Linux only.

    python benchmarks/commands.py [--sizes 160x120 ...] [--commands scan ...] [--sources avi ...] [--empty]

Each case runs on a generated street, and on one a tenth as long. It holds if the long run takes at most 11
times the CPU time of the short one and little more memory, and if a pixel costs at most 1.5 times what it
did at the size before. By default every command reads raw MJPEG, and `scan` reads every source.
"""

import argparse
import itertools
import resource
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from live import PART, greet, verdict
from recordings import record

from dctbg.bench.harness import to_and_fro
from dctbg.bench.scene import Scene
from dctbg.detect.calibration import SETTLING_FRAMES

COMMANDS = {
    "scan": "scan",
    "json+csv": "scan --json --csv out.csv",
    "zones": "scan --zone 0,0,1,0,1,1 --exclude 0,0,1,0,0,0.2",
    "report": "scan --report out.html",
    "clips": "scan --clips clips",
    "watch": "watch --state state",
    "masks": "segment -o masks",
    "overlay": "segment -o out.mp4",
    "background": "background -o out.jpg",
    "variance": "background -o out.png --variance out.npy",
    "calibrate": "calibrate -o out.table --frames 1000000",
    "info": "info",
    "verify": "verify",
}
SAMPLING = "background", "variance", "verify"  # their work grows up to a fixed number of frames
SOURCES = {
    **{kind: kind for kind in ("mjpeg", "avi", "mkv", "mov", "folder")},
    **{"h264": "mp4", "glob": "folder", "pipe": "mjpeg", "http": "mjpeg"},
}
"""The kind of recording behind each."""

DISTINCT_FRAMES = 250
# getrusage would give this process's peak memory for the child's.
WEIGHED = """
import atexit, pathlib, dctbg.cli
atexit.register(lambda: pathlib.Path("status").write_text(pathlib.Path("/proc/self/status").read_text()))
dctbg.cli.main()
"""


def run(command: str, source: str, recording: Path, jpegs: Sequence[bytes]) -> tuple[float, float]:
    """CPU seconds, and the peak of resident megabytes."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        names = {
            "glob": f"{recording}/*.jpg",
            "pipe": "-",
            "http": "http://{}:{}/".format(*listener.getsockname()),
        }
        words = [sys.executable, "-c", WEIGHED, *COMMANDS[command].split(), names.get(source, str(recording))]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        process = subprocess.Popen(
            words, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        if source == "http":
            threading.Thread(target=_serve, args=[listener, jpegs, process], daemon=True).start()
        messages = process.communicate(b"".join(jpegs) if source == "pipe" else b"")[1].decode()
        if process.returncode and "terminated" not in messages:
            raise RuntimeError(f"{command} on {source}: {messages}")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        kilobytes = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(kilobytes) * 1024 / 1e6


def _serve(listener: socket.socket, jpegs: Sequence[bytes], process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        with greet(listener) as client:
            for jpeg in jpegs:
                client.sendall(PART + jpeg)
        with listener.accept()[0]:  # a client that comes back has read it all
            process.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", default=["160x120", "640x480", "1920x1080", "3840x2160"])
    parser.add_argument("--commands", nargs="+", choices=COMMANDS)
    parser.add_argument("--sources", nargs="+", choices=SOURCES)
    parser.add_argument("--empty", action="store_true", help="an empty street in place of a crowded one")
    parser.add_argument(
        "--megapixels", type=float, default=100, help="in the long run, of 100 frames at least"
    )
    options = parser.parse_args()
    cases = list(itertools.product(options.commands or COMMANDS, options.sources or ["mjpeg"]))
    if not options.sources and not options.commands:
        cases += [("scan", source) for source in SOURCES if source != "mjpeg"]

    status, costs = 0, dict.fromkeys(cases, float("inf"))
    for size in options.sizes:
        width, height = map(int, size.split("x"))
        count = max(100, round(options.megapixels * 1e6 / width / height))
        scene = Scene(width, height, vehicles=0 if options.empty else 10, walkers=0 if options.empty else 30)
        distinct = [frame.data for frame in scene.frames(min(count, DISTINCT_FRAMES))]
        streams = [list(itertools.islice(to_and_fro(distinct), length)) for length in (count // 10, count)]
        print(f"\n{size}, {count // 10} and {count} frames")
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            recordings = {
                kind: [
                    record(Path(place), kind, jpegs)
                    for place, jpegs in zip((first, second), streams, strict=True)
                ]
                for kind in {SOURCES[source] for _, source in cases}
            }
            for command, source in cases:
                (short, light), (long, heavy) = (
                    run(command, source, *each)
                    for each in zip(recordings[SOURCES[source]], streams, strict=True)
                )
                cost, before = 1e9 * long / (count * width * height), costs[command, source]
                costs[command, source] = cost
                bounded = command in SAMPLING or (heavy < light + 100 and cost <= 1.5 * before)
                idle = SETTLING_FRAMES if command == "calibrate" else 0  # frames that it does not count
                growth = (count - idle) / (count // 10 - idle)
                times = f"{short:6.2f} s {long:6.2f} s {cost:6.1f} ns a pixel"
                figure = f"{source:7}{times} {light:5.0f} MB {heavy:5.0f} MB"
                status |= verdict([(command, figure, long <= 1.1 * growth * short and bounded)])
    return status


if __name__ == "__main__":
    sys.exit(main())
