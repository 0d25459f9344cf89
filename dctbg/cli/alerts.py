"""The options that tell other programs of events: --mqtt and --on-event."""

import functools
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

import click

from dctbg.cli.options import Command
from dctbg.events.alerts import Alerts
from dctbg.events.outputs import Output


def alert_options(command: Command) -> Command:
    """Give `command` the argument `alerts`, for `alert_outputs`."""

    @click.option("--mqtt", metavar="URL", help="Publish events to mqtt[s]://[USER@]HOST[:PORT][/PREFIX].")
    @click.option(
        "--on-event", metavar="COMMAND", help="Run this for each event, with DCTBG_* variables set."
    )
    @functools.wraps(command)
    def gather(mqtt: str | None, on_event: str | None, **arguments: Any) -> None:
        command(alerts=Alerts(mqtt=mqtt, on_event=on_event), **arguments)

    return gather


def alert_outputs(
    stack: ExitStack, alerts: Alerts, names: Sequence[str], *, live: bool = False
) -> list[Output]:
    """The outputs that `alerts` ask for. `stack` closes them."""
    return [stack.enter_context(closing(output)) for output in alerts.outputs(names, live=live)]
