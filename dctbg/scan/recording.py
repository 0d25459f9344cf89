"""Scans one recording from start to end."""

import logging
from collections.abc import Callable
from dataclasses import replace

from dctbg import sources
from dctbg.background import opening_background
from dctbg.detect import Detector
from dctbg.errors import SourceError, describe
from dctbg.events.event import Event
from dctbg.events.pipeline import Pipeline, make_detector
from dctbg.events.settings import Settings
from dctbg.scan.findings import Findings

_PROGRESS_INTERVAL = 16  # frames

log = logging.getLogger("dctbg")


def start_detector(source: sources.Source, settings: Settings) -> Detector:
    """A detector that, on a file, already knows the scene behind whoever is in the first frame."""
    opening = None if settings.background else opening_background(source)
    return make_detector(replace(settings, fps=source.fps), opening)


def check_frames(name: str, frames: int, damaged: int, first_damage: str | None) -> None:
    """Report a source's damage once, and raise if none of its frames was whole."""
    if frames == damaged:
        raise SourceError(f"{name}: no frame can be read" + (f" ({first_damage})" if first_damage else ""))
    if damaged:
        log.warning("%s: skipped %d damaged of %d frames, first %s", name, damaged, frames, first_damage)


def scan_recording(
    location: str,
    findings: Findings,
    settings: Settings,
    *,
    illustrate: bool = False,
    announce: Callable[[Event], None] = lambda event: None,
    progress: Callable[[float | None], None] = lambda share: None,
) -> None:
    """Fill in `findings`, so that they hold what was found even if this is interrupted.

    A source that cannot be read is the findings' error, and raises nothing. `announce` gets each event as it
    ends, and `progress` the share read.
    """
    collector = _Collector(findings, illustrate, announce)
    try:
        with sources.open(location, fps=settings.fps) as source:
            detector = start_detector(source, settings)
            pipeline = Pipeline(findings.source, settings, [collector], live=source.live, detector=detector)
            _feed(source, pipeline, findings, illustrate, progress)
        check_frames(findings.source, pipeline.frames, pipeline.damaged, pipeline.first_damage)
    except SourceError as error:
        findings.error = describe(error)
    except (ValueError, MemoryError) as error:  # such as a background of another size
        findings.error = f"{findings.source}: {describe(error)}"
    else:
        if pipeline.clips and pipeline.clips.failures:
            findings.error = f"{findings.source}: {pipeline.clips.failures} of its clips could not be written"
    findings.complete = findings.error is None


def _feed(
    source: sources.Source,
    pipeline: Pipeline,
    findings: Findings,
    illustrate: bool,
    progress: Callable[[float | None], None],
) -> None:
    activity = frame = None
    if illustrate:
        from dctbg.scan.illustrations import Activity

        activity = Activity(pipeline)
    try:
        with pipeline:
            for frame in source:
                found = pipeline.feed(frame)
                if activity and found:
                    activity.add(frame, found)
                if not pipeline.frames % _PROGRESS_INTERVAL:
                    progress(source.progress)
    finally:
        findings.frames, findings.damaged = pipeline.frames, pipeline.damaged
        findings.duration = frame.time + 1 / source.fps if frame else 0
        if activity and findings.events:
            findings.heat_map = activity.heat_map()


class _Collector:
    """The output that keeps events, without their best frames, which would add up over a long recording."""

    def __init__(self, findings: Findings, illustrate: bool, announce: Callable[[Event], None]) -> None:
        self._findings, self._illustrate, self._announce = findings, illustrate, announce

    def started(self, event: Event) -> None:
        pass

    def ended(self, event: Event) -> None:
        if self._illustrate and event.best:
            from dctbg.scan.illustrations import thumbnail

            self._findings.thumbnails.append(thumbnail(event, event.best))
        self._findings.events.append(replace(event, best=None))
        self._announce(self._findings.events[-1])

    def close(self) -> None:
        pass
