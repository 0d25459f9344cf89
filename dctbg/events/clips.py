"""Records each event: decides which frames belong in its clip, and when the clip is complete."""

import logging
import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic

from dctbg.events.clip_file import ClipFile
from dctbg.events.event import Event
from dctbg.events.settings import Settings
from dctbg.events.worker import Worker
from dctbg.frame import Frame

_MAX_BYTES = 64 << 20  # of frames kept for pre-roll, and again of frames waiting for the disk
_DISK_PATIENCE = 3  # seconds for which the end of a live event waits for its files
_HANDOVER_PATIENCE = (
    1  # the same when the next event is starting; analysis waits too, so less than its backlog
)

log = logging.getLogger("dctbg")


class ClipRecorder:
    """Stands between a source's events and the outputs, which hear of an end once its files are complete.

    With `live`, files are written on another thread, and frames that the disk cannot take are left out.
    """

    def __init__(
        self, folder: Path, settings: Settings, announce_end: Callable[[Event], None], *, live: bool
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.failures = 0
        """How many clips could not be written in full."""
        self._folder, self._settings, self._announce_end = folder, settings, announce_end
        self._worker = Worker(f"clips in {folder}", _MAX_BYTES) if live else None
        self._recent: deque[Frame] = deque()
        self._recent_bytes = 0
        self._clip: ClipFile | None = None
        self._held: deque[Frame] = deque()  # past the post-roll, but wanted if the motion resumes
        self._held_bytes = self._queued = self._left_out = 0
        self._ended = False
        self._closing: ClipFile | None = None
        self._closing_deadline = math.inf

    def started(self, event: Event) -> None:
        """Open a clip. `event.end` is followed as it grows."""
        goes_on = self._clip is not None and self._clip.event.split
        self._finish()
        if self._closing and self._queued and not self._left_out:
            self._closing.closed.wait(_HANDOVER_PATIENCE)
        self._announce()
        span = self._recent[-1].time - self._recent[0].time if self._recent else 0
        rate = (len(self._recent) - 1) / span if span > 0 else self._settings.fps
        self._clip, self._ended = ClipFile(self._folder, event, rate), False
        self._queued = self._left_out = 0
        if not goes_on:
            earliest = event.start - self._settings.pre_roll
            for frame in self._recent:
                if frame.time >= earliest:
                    self._write(self._clip, frame)

    def ended(self) -> None:
        self._ended = True

    def add(self, frame: Frame, pending: Event | None) -> None:
        """Take a whole frame. `pending` is the event or candidate that is open."""
        recent = self._recent
        recent.append(frame)
        self._recent_bytes += len(frame.data)
        recording = self._clip is not None and not self._ended
        earliest = (pending.start if pending and not recording else frame.time) - self._settings.pre_roll
        while recent and (recent[0].time < earliest or self._recent_bytes > _MAX_BYTES):
            self._recent_bytes -= len(recent.popleft().data)
        if self._clip:
            self._held.append(frame)
            self._held_bytes += len(frame.data)
            self._write_until(self._clip, self._clip.event.end + self._settings.post_roll)
        self.advance(frame.time)

    def advance(self, time: float) -> None:
        """Close the clip if its post-roll is over by `time`, and announce an end that is due."""
        if self._clip and self._ended and time >= self._clip.event.end + self._settings.post_roll:
            self._finish()
        if self._closing and (self._closing.closed.is_set() or monotonic() >= self._closing_deadline):
            self._announce()

    def restart(self) -> None:
        """The frames to come have another size, so they cannot share a clip with those before."""
        self._finish()
        self._recent.clear()
        self._recent_bytes = 0

    def close(self) -> None:
        self._finish()
        if self._worker:
            self._worker.close()
        self._announce()

    def _write_until(self, clip: ClipFile, time: float) -> None:
        """In a pause too long to hold, the clip grows rather than risk a hole."""
        while self._held and (self._held[0].time <= time or self._held_bytes > _MAX_BYTES // 2):
            frame = self._held.popleft()
            self._held_bytes -= len(frame.data)
            self._write(clip, frame)

    def _write(self, clip: ClipFile, frame: Frame) -> None:
        if not self._worker:
            clip.write(frame)
        elif self._worker.submit(partial(clip.write, frame), len(frame.data)):
            self._queued += 1
        else:
            self._left_out += 1

    def _finish(self) -> None:
        clip = self._clip
        if clip is None:
            return
        self._write_until(clip, math.inf if clip.event.split else clip.event.end + self._settings.post_roll)
        self._held.clear()
        self._held_bytes = 0
        self._clip, self._closing, self._closing_deadline = None, clip, monotonic() + _DISK_PATIENCE
        if self._left_out:
            log.warning("%s: the disk is too slow; a clip lacks %d frames", clip.event.source, self._left_out)
        if not self._worker:
            clip.close()
        elif self._queued:  # if not, there is no file, and a dead disk must not pile up jobs
            self._worker.submit(clip.close, 0)

    def _announce(self) -> None:
        clip, self._closing = self._closing, None
        if clip:
            self.failures += clip.failed
            self._announce_end(replace(clip.event, clip=clip.path, snapshot=clip.snapshot))
