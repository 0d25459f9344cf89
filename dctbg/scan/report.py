"""One self-contained HTML page of what a scan found. It has no script, and every name in it is escaped."""

import base64
import html
import math
import os
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from urllib.parse import quote

from dctbg import __version__
from dctbg.events.event import Event
from dctbg.events.wording import clock, counted, printable
from dctbg.files import atomic_write
from dctbg.scan.findings import Findings

_TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)  # seconds
_MOST_TICKS = 8


def write_report(path: Path, scanned: Sequence[Findings]) -> None:
    template = resources.files("dctbg.scan").joinpath("report.html").read_text(encoding="utf-8")
    opening, closing = template.replace("{version}", __version__).split("{body}")
    with atomic_write(path) as file:
        file.write(opening.encode())
        file.writelines(f"{line}\n".encode() for line in _body(scanned, path.resolve().parent))
        file.write(closing.encode())


def _body(scanned: Sequence[Findings], folder: Path) -> Iterator[str]:
    active = [findings for findings in scanned if findings.events]
    yield from _totals(scanned)
    yield from _problems(scanned)
    if active:
        yield from _timeline(active)
    else:
        yield '<p class="panel nothing">No motion was found.</p>'
    for place, findings in enumerate(active, 1):
        yield from _recording(place, findings, folder)
    if still := [findings for findings in scanned if findings.complete and not findings.events]:
        yield '<details class="panel">'
        yield f"<summary>{counted(len(still), 'recording')} without motion</summary><ul>"
        yield from (f"<li>{_text(each.source)} <small>{_facts(each)}</small></li>" for each in still)
        yield "</ul></details>"


def _totals(scanned: Sequence[Findings]) -> Iterator[str]:
    events = [event for findings in scanned for event in findings.events]
    totals = {
        "Events": f"{len(events):,}",
        "Motion": _length(sum(event.end - event.start for event in events)),
        "Footage": _length(sum(findings.duration for findings in scanned)),
        "Recordings": f"{len(scanned):,}",
        "Damaged frames": f"{sum(findings.damaged for findings in scanned):,}",
    }
    yield '<dl class="totals">'
    yield from (f'<div class="panel"><dt>{name}</dt><dd>{value}</dd></div>' for name, value in totals.items())
    yield "</dl>"


def _problems(scanned: Sequence[Findings]) -> Iterator[str]:
    if unfinished := [findings for findings in scanned if not findings.complete]:
        yield '<section class="panel problems"><h2>Not finished</h2><ul>'
        for findings in unfinished:
            interrupted = f"{findings.source}: interrupted after {counted(findings.frames, 'frame')}"
            reason = findings.error or (interrupted if findings.frames else f"{findings.source}: not scanned")
            yield f"<li>{_text(reason)}</li>"
        yield "</ul></section>"


def _timeline(active: Sequence[Findings]) -> Iterator[str]:
    span = max(findings.duration for findings in active)
    wanted = span / _MOST_TICKS
    step = next((step for step in _TICK_STEPS if step >= wanted), 86400 * math.ceil(wanted / 86400))
    yield '<section class="panel"><h2>Timeline</h2><div class="timeline"><span></span><div class="axis">'
    for tick in range(0, math.ceil(span * 0.96), step):
        yield f'<span style="left:{tick / span:.3%}">{clock(tick).removesuffix(".0")}</span>'
    yield "</div>"
    for place, findings in enumerate(active, 1):
        yield f'<a class="name" href="#r{place}">{_text(findings.source)}</a>'
        yield f'<div class="track"><i style="width:{findings.duration / span:.3%}"></i>'
        for event in findings.events:
            where = f"left:{event.start / span:.3%};width:{(event.end - event.start) / span:.3%}"
            when = f"{clock(event.start)}, {_length(event.end - event.start)}"
            yield f'<a href="#r{place}e{event.number}" style="{where}" title="{when}"></a>'
        yield "</div>"
    yield "</div></section>"


def _recording(place: int, findings: Findings, folder: Path) -> Iterator[str]:
    yield f'<section class="recording" id="r{place}"><h2>{_text(findings.source)}</h2>'
    yield f'<p class="facts">{counted(len(findings.events), "event")} · {_facts(findings)}</p>'
    if findings.heat_map:
        yield '<figure class="panel heat">'
        yield _image(findings.heat_map, "Heat map of motion", findings.events[-1])
        yield "<figcaption><b>Activity</b><small>rare <i></i> frequent</small></figcaption></figure>"
    yield '<div class="cards">'
    for event, thumbnail in zip(findings.events, findings.thumbnails, strict=False):
        yield f'<figure class="panel event" id="r{place}e{event.number}">'
        yield _image(thumbnail, f"Event {event.number}", event)
        yield f'<ul class="zones">{"".join(f"<li>{_text(zone)}</li>" for zone in event.zones)}</ul>'
        yield f"<figcaption><b>{clock(event.start)}</b><small>{_length(event.end - event.start)}</small>"
        yield f"<nav>{_link('Clip', event.clip, folder)} {_link('Photo', event.snapshot, folder)}</nav>"
        yield "</figcaption></figure>"
    yield "</div></section>"


def _facts(findings: Findings) -> str:
    damage = f", {findings.damaged:,} damaged" if findings.damaged else ""
    return f"{_length(findings.duration)} · {counted(findings.frames, 'frame')}{damage}"


def _image(jpeg: bytes, description: str, event: Event) -> str:
    width, height = event.size
    address = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return f'<img alt="{description}" width="{width}" height="{height}" loading="lazy" src="{address}">'


def _link(label: str, target: Path | None, folder: Path) -> str:
    """Relative, so that the page and the clips can be moved together."""
    if target is None:
        return ""
    relative = Path(os.path.relpath(target.resolve(), folder)).as_posix()
    return f'<a href="{quote(os.fsencode(relative))}">{label}</a>'


def _length(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def _text(name: str) -> str:
    return html.escape(printable(name))
