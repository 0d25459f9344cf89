"""`dctbg calibrate`: learn the correlation detector's table from an empty scene."""

from pathlib import Path

import click

import dctbg
from dctbg.cli.overwrite import check_output, force_option
from dctbg.cli.terminal import note, progress_bar
from dctbg.detect.calibration import Calibration


@click.command()
@click.argument("source")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="The table to write.")
@click.option(
    "--frames", type=click.IntRange(1), default=3000, show_default=True, help="Read at most this many."
)
@click.option(
    "--fps",
    type=click.FloatRange(0, min_open=True),
    default=25,
    show_default=True,
    metavar="RATE",
    help="Frames a second, where the source has no times.",
)
@force_option
def calibrate(source: str, output: Path, frames: int, fps: float, force: bool) -> None:
    """Learn a table for '--cues correlation' from SOURCE, in which nothing should move."""
    check_output(output, inputs=[source], force=force)
    calibration, damaged = Calibration(fps=fps), 0
    with dctbg.open(source, fps=fps) as video, progress_bar(video.name) as show:
        for done, frame in zip(range(1, frames + 1), video, strict=False):
            try:
                calibration.add(frame)
            except dctbg.JpegError:
                damaged += 1
            show(max(done / frames, video.progress or 0))
    calibration.table().save(output)

    note(f"{calibration.frames} frames counted, {damaged} damaged")
    note(f"Use it with: --cues correlation --table {output}")
