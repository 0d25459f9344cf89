"""The frames that wait between a camera's capture and its analysis."""

import math
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from dctbg.frame import Frame

MOST_FRAMES = 64
MOST_SECONDS = 2.0
FRAMES_AHEAD = 4
"""How far reading may run ahead of analysis, on a source that can wait."""


class Backlog:
    """For one thread that adds frames and one that takes them."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[float, Frame | None]] = SimpleQueue()  # each with its expiry
        self._room = threading.Semaphore(FRAMES_AHEAD)

    def offer(self, frame: Frame) -> None:
        """Add a frame without waiting. The oldest go when there are too many, or when they are stale."""
        if self._queue.qsize() >= MOST_FRAMES:
            with suppress(Empty):
                self._queue.get_nowait()
        self._queue.put((time.monotonic() + MOST_SECONDS, frame))

    def put(self, frame: Frame) -> None:
        """Wait for room, and add a frame that is never dropped."""
        self._room.acquire()
        self._queue.put((math.inf, frame))

    def end(self) -> None:
        """Wake both sides. The taker gets None after the frames that wait."""
        self._queue.put((math.inf, None))
        self._room.release()

    def take(self, timeout: float) -> Frame | None:
        """The next frame, or None at the end. Raises `queue.Empty` after `timeout` seconds."""
        expiry, frame = self._queue.get(timeout=timeout)
        while self._queue.qsize() and time.monotonic() > expiry:
            expiry, frame = self._queue.get_nowait()
        if expiry == math.inf:
            self._room.release()
        return frame
