"""`dctbg demo`: a generated street, its events, and a picture of what was found."""

import sys
import time
from itertools import count
from pathlib import Path

import click

from dctbg.bench.scene import Scene
from dctbg.cli.overwrite import check_output, force_option
from dctbg.cli.terminal import note, progress_bar
from dctbg.detect import Detection, Detector
from dctbg.drawing.poster import poster
from dctbg.events.event import Event
from dctbg.events.outputs import Table
from dctbg.events.pipeline import Pipeline
from dctbg.events.wording import counted, totals
from dctbg.files import atomic_write
from dctbg.frame import Frame

SIZE, FPS = (768, 432), 25
# Each act has the same street and clouds, and lasts until the frame given.
ACTS = (
    (225, {"vehicles": 1, "walkers": 0, "arrival": 2}),
    (575, {"vehicles": 5, "walkers": 4, "arrival": 9}),
)
_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The picture, .jpg or .png.  [default: demo.jpg, or else demo-2.jpg and so on]",
)
@click.option("--recording", type=click.Path(path_type=Path), metavar="FILE", help="Keep the video as MJPEG.")
@force_option
def demo(output: Path | None, recording: Path | None, force: bool) -> None:
    """Generate a street scene under passing clouds, scan it and draw what was found."""
    output = output or (Path("demo.jpg") if force else _unused_name())
    if output.suffix.lower() not in _FORMATS:
        raise click.BadParameter(f"{output} does not end in .jpg or .png", param_hint="--output")
    if recording and recording.resolve() == output.resolve():
        raise click.UsageError("--output and --recording name the same file")
    for path in filter(None, [output, recording]):
        check_output(path, force=force)

    note(f"Generating {ACTS[-1][0] // FPS} s of a street under passing clouds: one car, and later traffic.")
    frames = _film()
    events, detections = _scan(frames)
    activity = [int(found.moving.sum()) for found in detections]
    shown = max(frames, key=lambda frame: activity[frame.index] * len(detections[frame.index].moving_boxes))
    detector = Detector(fps=FPS)
    for frame in frames[: shown.index]:  # a scan makes no masks, so play up to that frame once more
        detector.detect(frame)
    picture = poster(shown, detector.detect(shown, mask=True), events, activity)
    with atomic_write(output) as file:
        picture.save(file, _FORMATS[output.suffix.lower()], quality=85, subsampling="4:4:4", optimize=True)
    if recording:
        with atomic_write(recording) as file:
            file.writelines(frame.data for frame in frames)
    note(f"Wrote {output}{f' and {recording}' if recording else ''}. For your own video: dctbg scan FILE")


def _unused_name() -> Path:
    names = (Path(f"demo-{number}.jpg" if number > 1 else "demo.jpg") for number in count(1))
    return next(name for name in names if not name.exists())


def _film() -> list[Frame]:
    frames: list[Frame] = []
    with progress_bar("generating") as show:
        for end, traffic in ACTS:
            scene = Scene(*SIZE, fps=FPS, **traffic)
            for index in range(len(frames), end):
                frames.append(Frame(scene.jpeg(index), index, index / FPS))
                show(index / ACTS[-1][0])
    return frames


def _scan(frames: list[Frame]) -> tuple[list[Event], list[Detection]]:
    """Print the events as `scan` does. Gives them, and what was found in each frame."""
    table, began = _KeptTable(), time.perf_counter()
    with Pipeline("demo", outputs=[table]) as pipeline:
        detections = [found for frame in frames if (found := pipeline.feed(frame))]
    seconds = time.perf_counter() - began
    note(f"{counted(len(table.events), 'event')}; {totals(pipeline.frames, pipeline.damaged, seconds)}")
    return table.events, detections


class _KeptTable(Table):
    def __init__(self) -> None:
        super().__init__(sys.stdout)
        self.events: list[Event] = []

    def ended(self, event: Event) -> None:
        super().ended(event)
        self.events.append(event)
