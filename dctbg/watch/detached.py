"""Keeps a pipe that nobody reads, or a disk that is full, away from the cameras."""

import io
import logging
import os
from functools import partial
from typing import TextIO

from dctbg.errors import describe
from dctbg.events.worker import Worker

MOST_WAITING = 4 << 20
"""Bytes: some ten thousand events."""
PATIENCE = 5
"""Seconds for which closing waits."""

log = logging.getLogger("dctbg")


class DetachedFile(io.TextIOBase):
    """Writes to the descriptor of `file` on a thread of its own. `write` neither waits nor raises.

    It goes around the file's buffer, whose lock would keep Python from exiting while a write is stuck.
    """

    def __init__(self, file: TextIO) -> None:
        self.hung_up = False
        """Whether it is a pipe that its reader has closed."""
        self._file = file
        self._worker = Worker(str(file.name), MOST_WAITING)
        self._unwritten = bytearray()  # what a full disk refused; it goes out before the next text
        self._behind = self._failing = self._lost = False

    @property
    def incomplete(self) -> bool:
        """Once closed, whether any text was not written."""
        return self._lost or bool(self._unwritten)

    def write(self, text: str, /) -> int:
        data = text.encode(self._file.encoding, "backslashreplace")
        queued = len(self._unwritten) < MOST_WAITING and self._worker.submit(
            partial(self._send, data), len(data) or 1
        )
        was_behind, self._behind = self._behind, not queued
        if self._behind and not was_behind:
            self._lost = True
            log.error("%s: too much is waiting to be written, so later lines are lost", self._file.name)
        return len(text)

    def close(self) -> None:
        """Write what waits, unless that takes too long. Later text is dropped."""
        self._worker.submit(partial(self._send, b""), 0)
        self._worker.close(PATIENCE)

    def __del__(self) -> None:
        """A file would close again as it is collected, and wait again."""

    def _send(self, data: bytes) -> None:
        self._unwritten += data
        try:
            while self._unwritten:
                del self._unwritten[: os.write(self._file.fileno(), self._unwritten)]
        except BrokenPipeError:
            self.hung_up = True
            self._unwritten.clear()
        except OSError as error:
            if not self._failing:
                self._failing = True
                log.error("%s: %s; trying again with each line", self._file.name, describe(error))
        else:
            self._failing = False
