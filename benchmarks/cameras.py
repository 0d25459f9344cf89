"""Fifty busy 640x480 cameras at 15 frames a second, on loopback with staggered phases. Linux only.

Holds when no frame is dropped, `watch` takes at most half a core, and 95% of the frames are analysed
within 5 ms of their last byte. A whole `dctbg watch` of one such camera must stay under 80 MB.
"""

import argparse
import itertools
import logging
import socket
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.synchronize import Event as Flag

import numpy as np
from live import PART, EventCounter, greet, megabytes, served, verdict

from dctbg import Detection, Frame
from dctbg.bench.scene import Scene
from dctbg.watch.config import CameraConfig
from dctbg.watch.watcher import Watcher

FPS = 15
WARM_UP = 3
STAMPED = b"\xff\xd8\xff\xfe\x00\x16%20.6f"  # SOI, then a comment that holds the time of sending


def serve(listener: socket.socket, ready: Flag, cameras: int) -> None:
    scene = Scene(640, 480, fps=FPS)
    jpegs = [scene.jpeg(index, sampling="4:2:2")[2:] for index in range(6 * FPS)]
    jpegs += reversed(jpegs)  # there and back, so that the loop has no jump
    ready.set()
    clients = [greet(listener) for _ in range(cameras)]
    began = time.monotonic()
    with suppress(ConnectionError):
        for turn in itertools.count():
            index, camera = divmod(turn, cameras)
            time.sleep(max(0, began + turn / cameras / FPS - time.monotonic()))
            stamp = STAMPED % time.monotonic()
            clients[camera].sendall(PART + stamp + jpegs[(index + 7 * camera) % len(jpegs)])


def note_delays(watcher: Watcher, delays: list[float]) -> None:
    """They count from just before a frame is sent, and so overstate a little."""
    feed = watcher.pipeline.feed

    def timed_feed(frame: Frame) -> Detection | None:
        found = feed(frame)
        delays.append(time.monotonic() - float(frame.data[6:26]))
        return found

    watcher.pipeline.feed = timed_feed  # type: ignore[method-assign]


def many(cameras: int, seconds: float) -> list[tuple[str, str, bool]]:
    delays: list[float] = []
    with served(serve, cameras) as url:
        events = EventCounter()
        watchers = [Watcher(CameraConfig(str(number), url), [events]) for number in range(cameras)]
        for watcher in watchers:
            note_delays(watcher, delays)
            watcher.start()
        while not all(watcher.pipeline.frames for watcher in watchers if watcher.running):
            time.sleep(0.1)
        time.sleep(WARM_UP)
        first, cpu, began = len(delays), time.process_time(), time.monotonic()
        time.sleep(seconds)
        measured, seconds = delays[first:], time.monotonic() - began
        load, memory = (time.process_time() - cpu) / seconds, megabytes("VmRSS")
        for watcher in watchers:
            watcher.stop()
        for watcher in watchers:
            watcher.join()
    lost = sum(watcher.dropped + watcher.pipeline.damaged for watcher in watchers)
    rate = len(measured) / seconds
    kept_up = rate > 0.99 * cameras * FPS
    median, most, worst = 1000 * np.percentile(measured, [50, 95, 100])
    return [
        ("frames", f"{rate:.0f} a second, {lost} lost, {events.count} events", not lost and kept_up),
        (
            "load",
            f"{load:.2f} of a core, {1e6 * load / rate:.0f} µs a frame, {memory:.0f} MB",
            kept_up and load <= 0.5,
        ),
        ("delay", f"median {median:.2f} ms, 95% within {most:.2f} ms, worst {worst:.1f} ms", most <= 5),
    ]


def one() -> tuple[str, str, bool]:
    with served(serve, 1) as url:
        command = [sys.executable, "-m", "dctbg", "watch", url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            time.sleep(2 * WARM_UP)
            peak = megabytes("VmHWM", process.pid)
            process.terminate()
            saw_motion = bool(process.communicate()[0])
    return "one camera", f"{peak:.0f} MB resident at the peak", saw_motion and peak < 80


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    logging.getLogger("dctbg").setLevel(logging.ERROR)
    sys.exit(verdict([*many(options.cameras, options.seconds), one()]))
