"""Recordings with one known event, and ways to run commands on them."""

import functools
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from dctbg.bench.scene import Scene
from dctbg.scan.archive import Job

FPS = 10
LENGTH = 80
COMMAND = [sys.executable, "-m", "dctbg"]


@functools.cache
def street(vehicles=1, arrival=2):
    """A scene that one car crosses, and its frames."""
    scene = Scene(256, 192, vehicles=vehicles, walkers=0, arrival=arrival, clouds=0, fps=FPS)
    return scene, [scene.jpeg(index) for index in range(LENGTH)]


def true_span(**scene_options):
    scene, _ = street(**scene_options)
    in_view = [index for index in range(LENGTH) if scene.mask(index).any()]
    return in_view[0], in_view[-1]


def record(path, repeats=1, **scene_options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(street(**scene_options)[1]) * repeats)
    return path


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options)


def start(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)


def events_in(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@dataclass(frozen=True)
class DeadlyJob(Job):
    """Kills its worker after doing the work but before handing it in: always, or until `marker` exists."""

    marker: Path | None = None

    def run(self):
        findings = super().run()
        if not (self.marker and self.marker.exists()):
            if self.marker:
                self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return findings
