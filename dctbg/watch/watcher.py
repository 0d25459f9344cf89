"""One camera under watch: a thread that captures and a thread that analyses."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from queue import Empty
from typing import Protocol, runtime_checkable

from dctbg import sources
from dctbg.errors import SourceError, describe
from dctbg.events.names import identifier
from dctbg.events.outputs import Output
from dctbg.events.pipeline import Pipeline
from dctbg.frame import Frame
from dctbg.watch.backlog import Backlog
from dctbg.watch.config import CameraConfig

TICK = 0.5
"""Seconds between looks at a silent camera."""
WARNING_INTERVAL = 600

log = logging.getLogger("dctbg")


@runtime_checkable
class Monitor(Protocol):
    """An output that also wants to know whether each camera is giving frames."""

    def set_online(self, camera: str, online: bool) -> None: ...


class Watcher:
    """Capture waits for nothing but its camera, and nothing waits for capture: it may be stuck in a read."""

    def __init__(
        self,
        camera: CameraConfig,
        outputs: Sequence[Output] = (),
        *,
        state: Path | None = None,
    ) -> None:
        self.name = camera.name
        self.pipeline = Pipeline(camera.name, camera.settings, outputs, live=True)
        self.dropped = 0
        """How many frames came, but were not analysed for lack of time."""
        self.failed = False
        """Whether it has stopped for a reason that trying again would not mend."""
        self._camera = camera
        self._monitors = [output for output in outputs if isinstance(output, Monitor)]
        self._state = state / f"{identifier(camera.name)}.npz" if state else None
        self._saving = threading.Lock()
        self._source: sources.Source | None = None
        self._backlog = Backlog()
        self._stopping = self._online = False
        self._warned = self._last_seen = -math.inf
        self._analyst = threading.Thread(
            target=self._guarded, args=[self._analyse], name=self.name, daemon=True
        )
        self._restore()

    @property
    def running(self) -> bool:
        return self._analyst.is_alive()

    def start(self) -> None:
        self._analyst.start()
        name = f"{self.name} capture"
        threading.Thread(target=self._guarded, args=[self._capture], name=name, daemon=True).start()

    def stop(self) -> None:
        """Ask it to end its event, complete its clip and save its model; `join` waits for that."""
        self._stopping = True
        self._backlog.end()
        if self._source:
            self._source.close()

    def join(self, timeout: float | None = None) -> None:
        if self.running:
            self._analyst.join(timeout)

    def save(self) -> None:
        """Store the model, if there is a place for it. Any thread may call this."""
        if self._state and self.pipeline.frames > self.pipeline.damaged:
            try:
                with self._saving:
                    self.pipeline.detector.save(self._state)
            except OSError as error:
                log.error("%s: cannot save the model: %s", self.name, describe(error))

    def _restore(self) -> None:
        if self._state and self._state.exists():
            try:
                self.pipeline.detector.restore(self._state)
            except (OSError, ValueError) as error:
                log.warning("%s: starting afresh: %s", self.name, describe(error))

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # the other cameras go on
            self.failed = True
            named = isinstance(error, SourceError) and str(error).startswith(f"{self.name}: ")
            is_bug = not isinstance(error, OSError | ValueError | MemoryError)
            log.error("%s%s", "" if named else f"{self.name}: ", describe(error), exc_info=is_bug)
        finally:
            self._backlog.end()

    def _capture(self) -> None:
        camera = self._camera
        with sources.open(
            camera.source,
            fps=camera.settings.fps,
            password=camera.password,
            timeout=camera.timeout,
            live=True,
        ) as source:
            self._source = source
            put = self._backlog.offer if source.paced else self._backlog.put
            for frame in () if self._stopping else source:
                put(frame)
                if self._stopping:
                    return

    def _analyse(self) -> None:
        try:
            with self.pipeline:
                self._follow()
        finally:
            self.stop()
            self._go_online(False)
            self.save()

    def _follow(self) -> None:
        expected, heard = 0, time.monotonic()
        while not self._stopping:
            try:
                frame = self._backlog.take(TICK)
            except Empty:
                self.pipeline.idle(time.monotonic() - heard)
                self._check_online()
                continue
            if frame is None:
                return
            if frame.index != expected:
                self._count_dropped(frame.index - expected)
            expected, heard = frame.index + 1, time.monotonic()
            self._feed(frame)

    def _feed(self, frame: Frame) -> None:
        if (found := self.pipeline.feed(frame)) is not None:
            if self._last_seen == -math.inf:
                log.info("%s: watching, %dx%d", self.name, *found.size)
            self._last_seen = time.monotonic()
            self._go_online(True)
            return
        self._check_online()
        if self.pipeline.damaged == 1:
            log.warning("%s: passing over damaged frames, from %s", self.name, self.pipeline.first_damage)

    def _check_online(self) -> None:
        self._go_online(time.monotonic() - self._last_seen < self._camera.timeout)

    def _go_online(self, online: bool) -> None:
        if online != self._online:
            self._online = online
            for monitor in self._monitors:
                monitor.set_online(self.name, online)

    def _count_dropped(self, count: int) -> None:
        self.dropped += count
        if time.monotonic() - self._warned > WARNING_INTERVAL:
            self._warned = time.monotonic()
            log.warning("%s: the CPU cannot keep up; %d frames dropped so far", self.name, self.dropped)
