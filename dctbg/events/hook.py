"""Runs the user's command for each event."""

import json
import logging
import os
import shlex
import shutil
import subprocess
import threading
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from dctbg.events.event import Event
from dctbg.events.worker import Worker

TIME_LIMIT = 120
MOST_WAITING = 100
_STDERR = 2

log = logging.getLogger("dctbg")


class Hook:
    """The command runs without a shell, with the event's fields in its environment.

    With `live`, it runs as an event starts and as it ends, in order and in the background for each source.
    Otherwise it runs once, at the end, and is waited for. It does not inherit the variables in `secrets`.
    """

    def __init__(self, command: str | Sequence[str], *, live: bool, secrets: Collection[str] = ()) -> None:
        try:
            self._words = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise ValueError(f"the command for events cannot be split into words: {error}") from None
        self._words[:1] = map(os.path.expanduser, self._words[:1])
        if not self._words or not shutil.which(self._words[0]):
            raise ValueError(
                f"the command for events, {''.join(self._words[:1])!r}, is no program that can run"
            )
        self._live = live
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if name not in secrets and not (name.startswith("DCTBG_") and "PASSWORD" in name)
        }
        self._workers: dict[str, Worker] = {}

    def started(self, event: Event) -> None:
        if self._live:
            self._submit("start", event)

    def ended(self, event: Event) -> None:
        if self._live:
            self._submit("end", event)
        else:
            self._run("end", event)

    def close(self) -> None:
        closers = [threading.Thread(target=worker.close, daemon=True) for worker in self._workers.values()]
        for closer in closers:  # all at once, so that their time limits do not add up
            closer.start()
        for closer in closers:
            closer.join()

    def _submit(self, state: str, event: Event) -> None:
        if event.source not in self._workers:
            self._workers[event.source] = Worker(f"{event.source}: {self._words[0]}", MOST_WAITING)
        job = partial(self._run, state, replace(event, best=None))  # its frame is heavy
        if not self._workers[event.source].submit(job):
            log.warning("%s: %s is too slow; it misses an event's %s", event.source, self._words[0], state)

    def _run(self, state: str, event: Event) -> None:
        fields = {"event": state, **event.as_dict()}
        variables = {f"DCTBG_{name.upper()}": _as_text(value) for name, value in fields.items()}
        try:
            status = subprocess.run(
                self._words,
                env=self._environment | variables | {"DCTBG_JSON": json.dumps(fields)},
                stdin=subprocess.DEVNULL,  # ours may carry frames
                stdout=_STDERR,  # ours carries results
                timeout=TIME_LIMIT,
                start_new_session=True,  # so that Ctrl-C lets it finish
            ).returncode
        except subprocess.TimeoutExpired:
            log.warning("%s: %s was stopped after %d s", event.source, self._words[0], TIME_LIMIT)
        else:
            if status:
                log.warning("%s: %s ended with status %d", event.source, self._words[0], status)


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
