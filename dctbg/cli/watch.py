"""`dctbg watch`"""

import os
import sys
import time
from contextlib import ExitStack, closing, redirect_stderr, suppress
from pathlib import Path
from typing import TextIO, cast

import click

from dctbg.cli.alerts import alert_options, alert_outputs
from dctbg.cli.failures import Terminated
from dctbg.cli.options import pipeline_options, text_options, text_outputs
from dctbg.cli.overwrite import force_option
from dctbg.cli.terminal import note
from dctbg.events.alerts import Alerts
from dctbg.events.wording import counted, printable
from dctbg.watch.config import configure
from dctbg.watch.detached import DetachedFile
from dctbg.watch.watcher import Watcher

SAVE_INTERVAL = 900
LONGEST_GOODBYE = 15


@click.command()
@click.argument("sources", nargs=-1, metavar="[[NAME=]SOURCE]...")
@click.option("-c", "--config", type=click.Path(path_type=Path), metavar="TOML", help="Cameras and settings.")
@click.option("--state", metavar="DIR", help="Keep each camera's model here across restarts.")
@click.option("--password-file", metavar="FILE", help="For URLs with a user and no password.")
@click.option("--timeout", metavar="TIME", help="Connect again after this much silence.  [default: 10s]")
@pipeline_options
@text_options
@alert_options
@force_option
def watch(
    sources: tuple[str, ...],
    config: Path | None,
    chosen: dict[str, object],
    as_json: bool,
    csv: Path | None,
    alerts: Alerts,
    force: bool,
    **others: str | None,
) -> None:
    """Report motion on live cameras as it happens, until Ctrl-C.

    SOURCE is an http(s) or rtsp URL, /dev/video0, or - for stdin. For a URL with a user and no password,
    the password comes from DCTBG_PASSWORD.
    """
    if not config and sources and sources[0].lower().endswith(".toml"):
        config, sources = Path(sources[0]), sources[1:]
    if not config and not sources:
        raise click.UsageError("name a camera, or a TOML file of them")
    typed = chosen | others | {"mqtt": alerts.mqtt, "on_event": alerts.on_event}
    plan = configure(config, list(sources), {key: value for key, value in typed.items() if value is not None})
    if plan.state:
        plan.state.mkdir(parents=True, exist_ok=True)
        if not os.access(plan.state, os.W_OK):
            raise PermissionError(f"{plan.state}: Permission denied")

    watchers: list[Watcher] = []
    files: list[DetachedFile] = []

    def detached(file: TextIO) -> TextIO:
        files.append(stack.enter_context(DetachedFile(file)))
        return cast(TextIO, files[-1])

    # SIGTERM is how a service is meant to stop, so it is no failure.
    with suppress(Terminated), ExitStack() as stack:
        messages = DetachedFile(sys.stderr)
        stack.enter_context(redirect_stderr(messages))
        stack.callback(messages.close)  # while still in place, or its last complaint could get stuck
        told = alert_outputs(stack, plan.alerts, [camera.name for camera in plan.cameras], live=True)
        inputs = [config, *(camera.source for camera in plan.cameras)]
        texts = text_outputs(
            stack, as_json=as_json, csv=csv, inputs=inputs, force=force, live=True, wrap=detached
        )
        written = [stack.enter_context(closing(output)) for output in texts]
        watchers += [Watcher(camera, [*written, *told], state=plan.state) for camera in plan.cameras]
        stack.callback(_stop, watchers)
        _run(watchers, files)
    if any(watcher.failed for watcher in watchers) or any(file.incomplete for file in files):
        raise click.exceptions.Exit(1)


def _run(watchers: list[Watcher], files: list[DetachedFile]) -> None:
    for watcher in watchers:
        watcher.start()
    saved = time.monotonic()
    while any(watcher.running for watcher in watchers):
        time.sleep(0.1)  # a signal that interrupts Thread.join can leave the thread marked as ended
        if any(file.hung_up for file in files):
            raise BrokenPipeError
        if time.monotonic() - saved > SAVE_INTERVAL:
            saved = time.monotonic()
            for watcher in watchers:
                watcher.save()


def _stop(watchers: list[Watcher]) -> None:
    for watcher in watchers:
        watcher.stop()
    deadline = time.monotonic() + LONGEST_GOODBYE
    for watcher in watchers:
        watcher.join(deadline - time.monotonic())
        if frames := watcher.pipeline.frames:
            lost = f"{watcher.pipeline.damaged:,} damaged, {watcher.dropped:,} dropped"
            note(f"{printable(watcher.name)}: {counted(frames, 'frame')} read, {lost}")
