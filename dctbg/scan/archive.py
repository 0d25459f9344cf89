"""Spreads recordings over an executor, and hands back their findings in the order given."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dctbg.errors import describe
from dctbg.events.settings import Settings
from dctbg.scan.executors import stop_if_asked
from dctbg.scan.findings import Findings

log = logging.getLogger("dctbg")


@dataclass(frozen=True, slots=True)
class Job:
    """All that a worker needs to scan one recording."""

    source: str
    settings: Settings
    illustrate: bool = False
    folder: Path | None = None
    """Where a relative source starts from, for workers that run elsewhere."""

    def run(self) -> Findings:
        from dctbg.scan.recording import scan_recording  # only workers pay for importing the detector

        findings = Findings(self.source)
        with _logging_into(findings.notices), suppress(KeyboardInterrupt):
            stop_if_asked()
            scan_recording(
                str(self.folder / self.source) if self.folder else self.source,
                findings,
                self.settings,
                illustrate=self.illustrate,
                progress=lambda share: stop_if_asked(),
            )
        return findings


def scan_archive(
    jobs: Sequence[Job],
    start_executor: Callable[[], AbstractContextManager[Executor]],
    deliver: Callable[[Findings], None],
) -> None:
    """Deliver the findings of every job. If interrupted, first deliver all that there are."""
    results: dict[int, Future[Findings]] = {}
    waiting = deque(range(len(jobs)))

    def run(places: Sequence[int]) -> None:
        """Deliver these jobs' findings in order, up to the first that went down with the executor."""
        with start_executor() as executor, suppress(BrokenExecutor):
            for place in places:
                if place not in results or _was_lost(results[place]):
                    results[place] = executor.submit(jobs[place].run)
            for place in places:
                findings = _outcome(jobs[place], results[place])
                del results[waiting.popleft()]
                deliver(findings)

    try:
        while waiting:
            run(list(waiting))
            if waiting:
                # A worker died. Running the next job alone tells whether that recording is the cause.
                log.warning("a worker died; scanning its recordings again")
                suspect = waiting[0]
                run([suspect])
                if waiting and waiting[0] == suspect:
                    source = jobs[waiting.popleft()].source
                    deliver(Findings(source, error=f"{source}: the worker that scanned it died"))
    except KeyboardInterrupt:
        for future in (results[place] for place in waiting if place in results):
            if future.done() and not _was_lost(future) and future.result().frames:
                deliver(future.result())
        raise


def _outcome(job: Job, future: Future[Findings]) -> Findings:
    try:
        return future.result()
    except BrokenExecutor:
        raise
    except CancelledError:
        return Findings(job.source, error=f"{job.source}: not scanned, because the cluster dropped the job")
    except Exception as error:  # whatever befell one recording, the others go on
        return Findings(job.source, error=f"{job.source}: {describe(error)}")


def _was_lost(future: Future[Findings]) -> bool:
    return not future.done() or future.cancelled() or future.exception() is not None


class _NoticeKeeper(logging.Handler):
    def __init__(self, notices: list[tuple[int, str]]) -> None:
        super().__init__()
        self._notices = notices
        self._thread = threading.get_ident()  # a Dask worker runs several jobs at once

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._notices.append((record.levelno, record.getMessage()))


@contextmanager
def _logging_into(notices: list[tuple[int, str]]) -> Iterator[None]:
    keeper = _NoticeKeeper(notices)
    log.setLevel(logging.INFO)
    log.addHandler(keeper)
    try:
        yield
    finally:
        log.removeHandler(keeper)
