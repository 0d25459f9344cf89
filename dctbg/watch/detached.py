"""Keeps an output that may block, such as a pipe or a disk, away from the cameras."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dctbg.events.event import Event
from dctbg.events.outputs import Output
from dctbg.events.worker import Worker

MOST_WAITING = 10_000

log = logging.getLogger("dctbg")


class Detached:
    """An output on a thread of its own."""

    def __init__(self, output: Output) -> None:
        self.hung_up = False
        """Whether it writes to a pipe that nobody reads any more."""
        self._output = output
        self._worker = Worker("writing events", MOST_WAITING)
        self._behind = False

    def started(self, event: Event) -> None:
        self._submit(self._output.started, event)

    def ended(self, event: Event) -> None:
        self._submit(self._output.ended, event)

    def close(self) -> None:
        self._worker.submit(partial(self._run, self._output.close), 0)
        self._worker.close()

    def _submit(self, announce: Callable[[Event], None], event: Event) -> None:
        job = partial(self._run, partial(announce, replace(event, best=None)))  # its frame is heavy
        was_behind, self._behind = self._behind, not self._worker.submit(job)
        if self._behind and not was_behind:
            log.error("%d events wait to be written, so later ones are lost", MOST_WAITING)

    def _run(self, write: Callable[[], None]) -> None:
        try:
            write()
        except BrokenPipeError:
            self.hung_up = True
