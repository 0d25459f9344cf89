"""The options that commands share."""

import functools
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TextIO, cast

import click

from dctbg.cli.overwrite import check_output
from dctbg.events.outputs import Csv, JsonLines, Output, Table
from dctbg.events.settings import SettingError, Settings

Command = Callable[..., None]

_DEFAULT = Settings()
_POLYGON = "[NAME=]X,Y,X,Y,..."

# By field of Settings: the flag, what it takes, and its help, in which {} is the default.
_DETECTOR = {
    "fps": ("--fps", "RATE", "Frames a second, where the source has no times.  [default: {}]"),
    "sensitivity": ("--sensitivity", "0..1", "Higher finds fainter things.  [default: {}]"),
    "cues": ("--cues", "all|correlation", "Which detector to use.  [default: {}]"),
    "background": ("--background", "IMAGE", "Start from this picture of the empty scene."),
    "table": ("--table", "FILE", "A table from 'dctbg calibrate', for --cues correlation."),
}
_EVENTS = {
    "min_size": ("--min-size", "PERCENT", "Ignore smaller motion.  [default: {:.2%} of the frame]"),
    "min_duration": ("--min-duration", "TIME", "Ignore briefer motion.  [default: {}s]"),
    "gap": ("--gap", "TIME", "Stillness that ends an event.  [default: {}s]"),
    "max_duration": ("--max-duration", "TIME", "Split longer events.  [default: {}s]"),
    "zones": ("--zone", _POLYGON, "Watch only this polygon, with corners from 0 to 1. Repeatable."),
    "exclude": ("--exclude", _POLYGON, "Ignore this polygon. Repeatable."),
    "mask": ("--mask", "IMAGE", "Watch only where this picture is white."),
    "clips": ("--clips", "DIR", "Write a clip and a snapshot of each event here."),
    "pre_roll": ("--pre-roll", "TIME", "Start clips this much earlier.  [default: {}s]"),
    "post_roll": ("--post-roll", "TIME", "End clips this much later.  [default: {}s]"),
}


def _settings_options(table: dict[str, tuple[str, str, str]], command: Command) -> Command:
    """Give `command` the options in `table`, gathered as one argument `chosen` for `Settings.updated`."""

    @functools.wraps(command)
    def gather(**arguments: Any) -> None:
        given = {key: arguments.pop(key) for key in table}
        chosen = {key: value for key, value in given.items() if value not in (None, ())}
        try:
            _DEFAULT.updated(chosen)
        except SettingError as error:
            raise click.BadParameter(error.reason, param_hint=table[error.key][0]) from None
        command(chosen=chosen, **arguments)

    decorated: Command = gather
    for key, (flag, takes, text) in reversed(table.items()):
        text = text.format(getattr(_DEFAULT, key))
        decorated = click.option(flag, key, metavar=takes, multiple=takes == _POLYGON, help=text)(decorated)
    return decorated


fps_option = functools.partial(_settings_options, {"fps": _DETECTOR["fps"]})
detector_options = functools.partial(_settings_options, _DETECTOR)
pipeline_options = functools.partial(_settings_options, _DETECTOR | _EVENTS)


def text_options(command: Command) -> Command:
    """Give `command` the arguments `as_json` and `csv`, for `text_outputs`."""
    as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON lines in place of the table.")
    csv = click.option(
        "--csv", type=click.Path(path_type=Path), metavar="FILE", help="Write CSV here ('-': stdout)."
    )
    return as_json(csv(command))


def text_outputs(
    stack: ExitStack,
    *,
    as_json: bool,
    csv: Path | None,
    inputs: Iterable[str | Path | None],
    force: bool,
    live: bool = False,
    wrap: Callable[[TextIO], TextIO] = lambda file: file,
) -> list[Output]:
    """What `text_options` ask for, each writing through `wrap(file)`. `stack` closes the file."""
    if csv == Path("-"):
        if as_json:
            raise click.UsageError("--json and '--csv -' cannot share stdout")
        return [Csv(wrap(sys.stdout), live=live)]
    outputs: list[Output] = [(JsonLines if as_json else Table)(wrap(sys.stdout), live=live)]
    if csv:
        check_output(csv, inputs=inputs, force=force)
        # Lazily, so that a mistyped source costs no earlier results.
        file = stack.enter_context(click.open_file(csv, "w", encoding="utf-8", lazy=not live))
        outputs.append(Csv(wrap(cast(TextIO, file)), live=live))
    return outputs
