"""`dctbg scan`: the motion events in recordings."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click

from dctbg.cli.options import pipeline_options, text_options, text_outputs
from dctbg.cli.overwrite import check_output, force_option
from dctbg.cli.terminal import erase_progress, note, progress_bar
from dctbg.events.event import Event
from dctbg.events.findings import Findings
from dctbg.events.outputs import Output
from dctbg.events.settings import Settings
from dctbg.events.wording import counted, totals
from dctbg.sources import recordings

log = logging.getLogger("dctbg")


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@text_options
@click.option("--report", type=click.Path(path_type=Path), metavar="FILE", help="Write an HTML page here.")
@pipeline_options
@click.option("-j", "--jobs", type=click.IntRange(1), default=1, metavar="N", help="Scan N files at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Scan on this Dask cluster.")
@force_option
def scan(
    sources: tuple[str, ...],
    as_json: bool,
    csv: Path | None,
    report: Path | None,
    chosen: dict[str, object],
    jobs: int,
    scheduler: str | None,
    force: bool,
) -> None:
    """List the motion events in recordings.

    A SOURCE is a video file, a folder of recordings at any depth, a folder or glob of pictures, or '-' for
    stdin. A TIME is written as 1.5s or 2m.
    """
    settings = Settings().updated(chosen)
    names = list(dict.fromkeys(name for source in sources for name in recordings(source)))
    inputs = [*names, settings.background, settings.table, settings.mask]
    parallel = scheduler is not None or (jobs > 1 and len(names) > 1)
    if parallel and any(name == "-" or "://" in name for name in names):
        raise click.UsageError("-j and --scheduler take files and folders, not stdin or cameras")
    if report:
        check_output(report, inputs=inputs, force=force)
        if csv and csv.resolve() == report.resolve():
            raise click.UsageError("--csv and --report name the same file")
    _check_files_of(settings)

    with ExitStack() as stack:
        outputs = text_outputs(stack, as_json=as_json, csv=csv, inputs=inputs, force=force)
        run = _Run(names, settings, outputs, illustrate=report is not None)
        try:
            with progress_bar("scanning") as show:
                if parallel:
                    run.in_parallel(min(jobs, len(names)), scheduler, show)
                else:
                    run.in_turn(show)
        except KeyboardInterrupt:
            run.conclude(report)
            raise
        run.conclude(report)
    if any(findings.error for findings in run.scanned):
        raise click.exceptions.Exit(1)


def _check_files_of(settings: Settings) -> None:
    """A bad mask, background, table or clip folder is one mistake, not one for each recording."""
    if settings.mask or settings.background or settings.table or settings.clips:
        from dctbg.events.pipeline import Pipeline

        Pipeline("", settings).close()


class _Run:
    """Takes the recordings' findings to the outputs, in the same order and form however they are scanned."""

    def __init__(
        self, names: list[str], settings: Settings, outputs: Sequence[Output], illustrate: bool
    ) -> None:
        self.scanned: list[Findings] = []
        self._names, self._settings, self._outputs, self._illustrate = names, settings, outputs, illustrate
        self._began = time.perf_counter()

    def in_turn(self, show: Callable[[float | None], None]) -> None:
        from dctbg.events.recording import scan_recording

        def progress(share: float | None) -> None:
            show(None if share is None else (len(self.scanned) - 1 + share) / len(self._names))

        self._began = time.perf_counter()
        for name in self._names:
            findings = Findings(name)
            self.scanned.append(findings)
            scan_recording(
                findings,
                self._settings,
                illustrate=self._illustrate,
                announce=self._announce,
                progress=progress,
            )
            if findings.error:
                log.error("%s", findings.error)

    def in_parallel(
        self, processes: int, scheduler: str | None, show: Callable[[float | None], None]
    ) -> None:
        from dctbg.events.archive import Job, scan_archive
        from dctbg.events.executors import dask_cluster, local_processes

        def deliver(findings: Findings) -> None:
            self.scanned.append(findings)
            for level, notice in findings.notices:
                log.log(level, "%s", notice)
            for event in findings.events:
                self._announce(event)
            if findings.error:
                log.error("%s", findings.error)
            show(len(self.scanned) / len(self._names))

        jobs = [
            Job(name, self._settings, self._illustrate, os.path.abspath(name) if scheduler else None)  # noqa: PTH100
            for name in self._names
        ]
        start = partial(dask_cluster, scheduler) if scheduler else partial(local_processes, processes)
        scan_archive(jobs, start, deliver)

    def conclude(self, report: Path | None) -> None:
        """Print the totals and write the report, unless not one frame was read."""
        seconds = time.perf_counter() - self._began
        frames = sum(findings.frames for findings in self.scanned)
        damaged = sum(findings.damaged for findings in self.scanned)
        if frames == damaged:
            return
        if report:
            from dctbg.events.report import write_report

            reached = {findings.source for findings in self.scanned}
            skipped = [
                name for name in self._names if name not in reached and name != "-" and "://" not in name
            ]
            write_report(
                report, self.scanned + [Findings(name, error=f"{name}: not scanned") for name in skipped]
            )
        found = counted(sum(len(findings.events) for findings in self.scanned), "event")
        if len(self._names) > 1:
            whole = sum(findings.complete for findings in self.scanned)
            found += f" in {whole:,} of " if whole < len(self._names) else " in "
            found += counted(len(self._names), "recording")
        note(f"{found}; {totals(frames, damaged, seconds)}")

    def _announce(self, event: Event) -> None:
        erase_progress()
        for output in self._outputs:
            output.started(event)
            output.ended(event)
