"""Keeps slow work, such as a disk or a pipe, away from capture."""

import logging
import queue
import threading
from collections.abc import Callable

from dctbg.errors import describe

log = logging.getLogger("dctbg")


class Worker:
    """Runs jobs in order on a thread of its own. It refuses a job rather than wait or grow without bound."""

    def __init__(self, name: str, capacity: int) -> None:
        self._name, self._capacity = name, capacity
        self._jobs: queue.SimpleQueue[tuple[Callable[[], object], int] | None] = queue.SimpleQueue()
        self._load = 0
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], object], weight: int = 1) -> bool:
        """Queue `job`, unless the weight of those waiting has reached the capacity. Weight 0 always fits."""
        with self._lock:
            if weight and self._load >= self._capacity:
                return False
            self._load += weight
        self._jobs.put((job, weight))
        return True

    def close(self, timeout: float | None = 10) -> None:
        """Finish the waiting jobs, or give up on them after `timeout` seconds."""
        self._jobs.put(None)
        self._thread.join(timeout)
        if self._thread.is_alive():
            log.warning("%s: gave up waiting after %g s", self._name, timeout)

    def _run(self) -> None:
        for job, weight in iter(self._jobs.get, None):
            try:
                job()
            except Exception as error:  # the jobs behind it must still run
                log.error("%s: %s", self._name, describe(error))
            with self._lock:
                self._load -= weight
