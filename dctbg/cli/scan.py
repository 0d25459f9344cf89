"""`dctbg scan`: the motion events in recordings."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

import dctbg
from dctbg.address import is_url, without_password
from dctbg.cli.alerts import alert_options, alert_outputs
from dctbg.cli.options import pipeline_options, text_options, text_outputs
from dctbg.cli.overwrite import check_output, force_option
from dctbg.cli.terminal import erase_progress, note, progress_bar
from dctbg.events.alerts import Alerts
from dctbg.events.event import Event
from dctbg.events.names import is_clip_file
from dctbg.events.outputs import Output
from dctbg.events.settings import Settings
from dctbg.events.wording import counted, totals
from dctbg.scan.findings import Findings
from dctbg.sources.listing import PICTURE_SUFFIXES, having_suffix, recordings

Progress = Callable[[float | None], None]

log = logging.getLogger("dctbg")


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@text_options
@click.option("--report", type=click.Path(path_type=Path), metavar="FILE", help="Write an HTML page here.")
@pipeline_options
@alert_options
@click.option("-j", "--jobs", type=click.IntRange(1), default=1, metavar="N", help="Scan N files at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Scan on this Dask cluster.")
@force_option
def scan(
    sources: tuple[str, ...],
    as_json: bool,
    csv: Path | None,
    report: Path | None,
    chosen: dict[str, object],
    alerts: Alerts,
    jobs: int,
    scheduler: str | None,
    force: bool,
) -> None:
    """List the motion events in recordings.

    A SOURCE is a video file, a folder of recordings at any depth, a folder or glob of pictures, or '-' for
    stdin. A TIME is written as 1.5s or 2m.
    """
    settings = Settings().updated(chosen)
    earlier_output = partial(is_clip_file, folder=settings.clips)
    names = list(dict.fromkeys(name for source in sources for name in recordings(source, earlier_output)))
    if len(names) > 1 and having_suffix(names, PICTURE_SUFFIXES) == names and _is_picture(names[0]):
        raise click.UsageError(
            "each picture would be a recording by itself: name their folder, or put the pattern in quotes"
        )
    inputs = [*names, settings.background, settings.table, settings.mask]
    processes = min(jobs, len(names))
    parallel = scheduler is not None or processes > 1
    if parallel and any(name == "-" or is_url(name) for name in names):
        raise click.UsageError("-j and --scheduler take files and folders, not stdin or cameras")
    if report:
        check_output(report, inputs=inputs, force=force)
        if csv and csv.resolve() == report.resolve():
            raise click.UsageError("--csv and --report name the same file")

    with ExitStack() as stack:
        texts = text_outputs(stack, as_json=as_json, csv=csv, inputs=inputs, force=force)
        run = _Run(names, settings, [*texts, *alert_outputs(stack, alerts, names)], report)
        _check_files_of(settings)
        try:
            with progress_bar("scanning") as show:
                if parallel:
                    run.in_parallel(processes, scheduler, show)
                else:
                    run.in_turn(show)
        finally:  # an interrupted run keeps what it had
            run.complete_files(texts)
    run.print_totals()
    if any(findings.error for findings in run.findings.values()):
        raise click.exceptions.Exit(1)


def _is_picture(name: str) -> bool:
    return Path(name).is_file() and dctbg.open(name).kind == "pictures"  # a stream may be saved as .jpg


def _check_files_of(settings: Settings) -> None:
    """A bad mask, background, table or clip folder is one mistake, not one for each recording."""
    if settings.mask or settings.background or settings.table or settings.clips:
        from dctbg.events.pipeline import Pipeline

        Pipeline("", settings).close()


class _Run:
    """Takes the recordings' findings to the outputs, in the same order and form however they are scanned."""

    def __init__(
        self, names: list[str], settings: Settings, outputs: list[Output], report: Path | None
    ) -> None:
        self.findings = {name: Findings("stdin" if name == "-" else without_password(name)) for name in names}
        self._settings, self._outputs, self._report = settings, outputs, report
        self._began = time.perf_counter()

    def in_turn(self, show: Progress) -> None:
        from dctbg.scan.recording import scan_recording

        def progress(done: int, share: float | None) -> None:
            show(None if share is None else (done + share) / len(self.findings))

        for done, (name, findings) in enumerate(self.findings.items()):
            scan_recording(
                name,
                findings,
                self._settings,
                illustrate=self._report is not None,
                announce=self._announce,
                progress=partial(progress, done),
            )
            if findings.error:
                log.error("%s", findings.error)

    def in_parallel(self, processes: int, scheduler: str | None, show: Progress) -> None:
        from dctbg.scan.archive import Job, scan_archive
        from dctbg.scan.executors import dask_cluster, local_processes

        folder = Path.cwd() if scheduler else None
        jobs = [Job(name, self._settings, self._report is not None, folder) for name in self.findings]
        shares_done = {job.source: done / len(jobs) for done, job in enumerate(jobs, 1)}

        def deliver(findings: Findings) -> None:
            self.findings[findings.source] = findings
            for level, notice in findings.notices:
                log.log(level, "%s", notice)
            for event in findings.events:
                self._announce(event)
            if findings.error:
                log.error("%s", findings.error)
            show(shares_done[findings.source])

        start = partial(dask_cluster, scheduler) if scheduler else partial(local_processes, processes)
        scan_archive(jobs, start, deliver)

    def complete_files(self, texts: Sequence[Output]) -> None:
        """If no frame was read, no file is touched."""
        if not self._read_a_frame():
            return
        if self._report:
            from dctbg.scan.report import write_report

            write_report(self._report, list(self.findings.values()))
        for output in texts:
            output.close()

    def print_totals(self) -> None:
        if not self._read_a_frame():
            return
        scanned = self.findings.values()
        found = counted(sum(len(findings.events) for findings in scanned), "event")
        if len(scanned) > 1:
            whole = sum(findings.complete for findings in scanned)
            found += f" in {whole:,} of " if whole < len(scanned) else " in "
            found += counted(len(scanned), "recording")
        frames = sum(findings.frames for findings in scanned)
        damaged = sum(findings.damaged for findings in scanned)
        note(f"{found}; {totals(frames, damaged, time.perf_counter() - self._began)}")

    def _read_a_frame(self) -> bool:
        return any(findings.frames > findings.damaged for findings in self.findings.values())

    def _announce(self, event: Event) -> None:
        erase_progress()
        for output in self._outputs:
            output.started(event)
            output.ended(event)
