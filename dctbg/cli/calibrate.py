"""`dctbg calibrate`: learn the correlation detector's table from an empty scene."""

from pathlib import Path

import click

import dctbg
from dctbg.cli.options import fps_option
from dctbg.cli.overwrite import check_output, force_option
from dctbg.cli.terminal import note, progress_bar
from dctbg.detect.calibration import Calibration
from dctbg.events.settings import Settings


@click.command()
@click.argument("source")
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="The table to write.")
@click.option("--frames", type=click.IntRange(1), default=3000, metavar="N", help="Read at most this many.")
@fps_option
@force_option
def calibrate(source: str, output: Path, frames: int, chosen: dict[str, object], force: bool) -> None:
    """Learn a table for '--cues correlation' from SOURCE, in which nothing should move."""
    check_output(output, inputs=[source], force=force)
    fps = Settings().updated(chosen).fps
    calibration, damaged = Calibration(fps=fps), 0
    with dctbg.open(source, fps=fps) as video, progress_bar("calibrating") as show:
        for done, frame in zip(range(1, frames + 1), video, strict=False):
            try:
                calibration.add(frame)
            except dctbg.JpegError:
                damaged += 1
            show(max(done / frames, video.progress or 0))
    calibration.table().save(output)

    note(f"{calibration.frames} frames counted, {damaged} damaged")
    note(f"Use it with: --cues correlation --table {output}")
