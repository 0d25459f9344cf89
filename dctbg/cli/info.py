"""`dctbg info`"""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

import click

from dctbg import sources
from dctbg.cli.options import fps_option
from dctbg.cli.terminal import progress_bar
from dctbg.events.settings import Settings
from dctbg.events.wording import clock, printable
from dctbg.sources.survey import Survey

CAMERA_SECONDS = 3
MOST_LISTED = 4


@click.command()
@click.argument("source")
@fps_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def info(source: str, chosen: dict[str, object], as_json: bool) -> None:
    """Describe a source and count its damaged frames. A camera is read for three seconds."""
    survey, fps = Survey(), Settings().updated(chosen).fps
    with sources.open(source, fps=fps) as video, progress_bar(printable(video.name)) as show:
        for frame in takewhile(lambda frame: not video.live or frame.time < CAMERA_SECONDS, video):
            survey.add(frame)
            if frame.index % 16 == 0:
                show(video.progress)
    rate = survey.rate or video.fps
    facts = {"source": video.name, "kind": video.kind, "transcoded": video.transcoded, **survey.facts(rate)}
    if as_json:
        click.echo(json.dumps(facts | {"version": 1}))
    else:
        for label, text in _rows(video, survey, rate):
            click.echo(f"{label:10}{printable(text)}")
    if not survey.clean:
        raise click.ClickException(f"{video.name}: no frame can be read")


def _rows(video: sources.Source, survey: Survey, rate: float) -> Iterator[tuple[str, str]]:
    yield "source", video.name
    yield (
        "kind",
        video.kind + (" (not JPEG: what follows describes dctbg's copy)" if video.transcoded else ""),
    )
    if survey.clean:
        yield "size", _shares(survey.sizes)
        yield "sampling", _shares(survey.samplings)
        yield "quality", " to ".join(map(str, sorted({min(survey.qualities), max(survey.qualities)})))
        yield "coding", _shares(survey.codings)
        yield "frame", f"{survey.clean_bytes / survey.clean / 1000:.1f} kB on average"
    yield "rate", f"{rate:.4g} frames a second" + ("" if video.timed else " (assumed; see --fps)")
    if not video.live:
        yield "length", clock(survey.last_time + 1 / rate)
    yield "frames", f"{survey.clean} clean, {survey.damaged} damaged"
    if survey.first_damage:
        yield "damage", f"first in {survey.first_damage}"


def _shares(counts: Counter[str]) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    listed = [f"{name} ({count})" for name, count in counts.most_common(MOST_LISTED)]
    return "; ".join(listed + ["..."] * (len(counts) > MOST_LISTED))
