"""Where events go: the interface, and the outputs that write text."""

import csv
import json
import threading
from collections.abc import Iterable
from typing import Protocol, TextIO

from dctbg.events.event import Event
from dctbg.events.wording import clock, printable


class Output(Protocol):
    """Hears of each event twice. Cameras share outputs, so calls may come from several threads."""

    def started(self, event: Event) -> None: ...

    def ended(self, event: Event) -> None: ...

    def close(self) -> None: ...


class _TextOutput:
    """Flushes each line, so that an interrupted run keeps what it had. The file stays the caller's."""

    def __init__(self, file: TextIO, *, live: bool = False) -> None:
        self._file, self._live = file, live
        self._lock = threading.Lock()
        self._headed = False

    def started(self, event: Event) -> None:
        if self._live:
            self._announce("start", event)

    def ended(self, event: Event) -> None:
        self._announce("end", event)

    def close(self) -> None:
        self._file.flush()

    def _announce(self, state: str, event: Event) -> None:
        with self._lock:
            self._write(state, event)
            self._file.flush()

    def _write(self, state: str, event: Event) -> None:
        raise NotImplementedError


class JsonLines(_TextOutput):
    """One object a line. With `live`, an event is written as it starts too; `event` tells which."""

    def _write(self, state: str, event: Event) -> None:
        self._file.write(json.dumps({"event": state, **event.as_dict()}) + "\n")


class Csv(_TextOutput):
    """The fields of `JsonLines`, with the box in four columns. The heading waits for a row or `close`."""

    _COLUMNS = (
        *("event", "source", "number", "time", "start", "end", "duration", "start_frame", "end_frame"),
        *("x", "y", "width", "height", "zones", "split", "clip", "snapshot", "version"),
    )

    def close(self) -> None:
        self._write_heading()
        super().close()

    def _write_heading(self) -> None:
        if not self._headed:
            self._headed = True
            self._write_row(self._COLUMNS)

    def _write(self, state: str, event: Event) -> None:
        self._write_heading()
        fields = event.as_dict() | dict(zip(("x", "y", "width", "height"), event.box, strict=True))
        fields |= {"event": state, "zones": "|".join(event.zones), "split": str(event.split).lower()}
        self._write_row(fields[column] for column in self._COLUMNS)

    def _write_row(self, cells: Iterable[object]) -> None:
        writer = csv.writer(self._file, lineterminator="\n")
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)


class Table(_TextOutput):
    """Columns for people to read, under a heading that comes with the first event."""

    def _write(self, state: str, event: Event) -> None:
        if not self._headed:
            self._headed = True
            self._write_row("", "start", "length", "frames", "box", "source")
        ended = state == "end"
        self._write_row(
            state,
            f"{event.time:%Y-%m-%d %H:%M:%S}" if event.time else clock(event.start),
            f"{event.end - event.start:.1f} s" if ended else "",
            f"{event.start_frame}-{event.end_frame if ended else ''}",
            "{2}x{3}+{0}+{1}".format(*event.box),
            printable(f"{event.source} [{', '.join(event.zones)}]" if event.zones else event.source),
        )

    def _write_row(self, state: str, start: str, length: str, frames: str, box: str, source: str) -> None:
        opening = f"{state:5}  {start:19}" if self._live else f"{start:10}"
        self._file.write(f"{opening}  {length:>7}  {frames:15}  {box:19}  {source}\n")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that opens like a formula; after an apostrophe it is text."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
