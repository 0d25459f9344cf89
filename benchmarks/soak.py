"""Cameras on an empty street, sending at full speed with disconnects, stalls and torn frames. Linux only.

Holds when memory stays flat, no thread or descriptor leaks, and there is no event.
"""

import argparse
import itertools
import logging
import random
import socket
import statistics
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.synchronize import Event as Flag
from pathlib import Path

from live import PART, EventCounter, greet, megabytes, served, verdict

from dctbg.bench.scene import Scene
from dctbg.watch.config import CameraConfig
from dctbg.watch.watcher import Watcher

TIMEOUT = 0.5
MOST_GROWTH = 5  # MB


def serve(listener: socket.socket, ready: Flag) -> None:
    scene = Scene(640, 480, vehicles=0, walkers=0, clouds=0)
    jpegs = [scene.jpeg(index, sampling="4:2:2") for index in range(60)]
    ready.set()
    for seed in itertools.count():
        with suppress(OSError):
            threading.Thread(target=misbehave, args=(greet(listener), jpegs, random.Random(seed))).start()


def misbehave(client: socket.socket, jpegs: list[bytes], rng: random.Random) -> None:
    """Send frames, one in ten of them torn, and then hang up or fall silent in the middle of one."""
    with client, suppress(OSError):
        for _ in range(rng.randrange(5000)):
            jpeg = rng.choice(jpegs)
            if rng.random() < 0.1:
                cut = rng.randrange(rng.choice([700, len(jpeg)]))
                jpeg = jpeg[:cut] + rng.choice([b"", b"\xff\xd9", jpeg[cut + 1400 :]])
            client.sendall(PART + jpeg)
            if rng.random() < 0.0005:
                time.sleep(TIMEOUT / 2)
        client.sendall(PART + jpegs[0][:9000])
        time.sleep(rng.choice([0, 2 * TIMEOUT]))


def held(kind: str) -> int:
    return len(list(Path("/proc/self", kind).iterdir()))


def soak(cameras: int, minutes: float) -> list[tuple[str, str, bool]]:
    with served(serve) as url:
        before = held("task"), held("fd")
        events, memory = EventCounter(), []
        watchers = [
            Watcher(CameraConfig(str(number), url, timeout=TIMEOUT), [events]) for number in range(cameras)
        ]
        for watcher in watchers:
            watcher.start()
        for _ in range(100):
            time.sleep(0.6 * minutes)
            memory.append(megabytes("VmRSS"))
        alive = all(watcher.running for watcher in watchers)
        for watcher in watchers:
            watcher.stop()
            watcher.join()
        time.sleep(2 * TIMEOUT)  # nothing waits for the threads that capture
        threads, descriptors = held("task") - before[0], held("fd") - before[1]
    frames = sum(watcher.pipeline.frames for watcher in watchers)
    damaged = sum(watcher.pipeline.damaged for watcher in watchers)
    dropped = sum(watcher.dropped for watcher in watchers)
    early, late = statistics.median(memory[20:40]), statistics.median(memory[80:])
    return [
        (
            "frames",
            f"{frames:,} read, {damaged:,} damaged, {dropped:,} dropped",
            alive and frames > damaged > 0,
        ),
        (
            "memory",
            f"{early:.1f} MB early, {late:.1f} MB late, {max(memory):.1f} MB at most",
            late - early < MOST_GROWTH,
        ),
        ("left over", f"{threads} threads, {descriptors} descriptors", threads <= 0 and descriptors <= 0),
        ("false events", str(events.count), not events.count),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=4)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    logging.getLogger("dctbg").setLevel(logging.ERROR)
    sys.exit(verdict(soak(options.cameras, options.minutes)))
