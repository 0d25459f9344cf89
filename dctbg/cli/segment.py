"""`dctbg segment`: each frame's foreground, as masks or as outlines on a video."""

import errno
import io
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import click
from PIL import Image

from dctbg import sources
from dctbg.cli.options import detector_options
from dctbg.cli.overwrite import Inputs, check_output, check_replaceable, force_option
from dctbg.cli.terminal import note, progress_bar
from dctbg.detect import Detection
from dctbg.drawing import layers
from dctbg.errors import JpegError
from dctbg.events.settings import Settings
from dctbg.events.wording import totals
from dctbg.files import atomic_write
from dctbg.frame import Frame
from dctbg.scan.recording import check_frames, start_detector
from dctbg.sources.listing import PICTURE_SUFFIXES, VIDEO_SUFFIXES

_CONTAINERS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov", ".avi": "avi"}
_MASK_NAME = re.compile(r"\d{6,}\.png")

Segmented = Iterable[tuple[Frame, Detection]]


@click.command()
@click.argument("source")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help=f"A folder for the masks, or a video: {', '.join(_CONTAINERS)}.",
)
@detector_options
@force_option
def segment(source: str, output: Path, chosen: dict[str, object], force: bool) -> None:
    """Write each frame's foreground mask as a numbered PNG, or a video with the outlines drawn."""
    settings = Settings().updated(chosen)
    inputs = [source, settings.background, settings.table]
    suffix = "" if output.is_dir() else output.suffix.lower()
    if suffix in _CONTAINERS:
        check_output(output, inputs=inputs, force=force)
    elif suffix in (*VIDEO_SUFFIXES, *PICTURE_SUFFIXES, ".gif"):
        raise click.UsageError(
            f"-o takes a folder for masks, or a video that ends in {', '.join(_CONTAINERS)}"
        )
    else:
        _check_mask_folder(output, inputs, force)

    with sources.open(source, fps=settings.fps) as opened:
        segmented = _segmented(opened, settings)
        if suffix in _CONTAINERS:
            from dctbg.drawing.video import write_video

            pictures = ((frame.time, layers.outlined(frame.data, found.mask)) for frame, found in segmented)
            write_video(output, pictures, opened.fps, _CONTAINERS[suffix])
        else:
            _write_masks(output, segmented)


def _segmented(source: sources.Source, settings: Settings) -> Iterator[tuple[Frame, Detection]]:
    """The whole frames with their detections, then a line of totals."""
    began = time.perf_counter()
    detector = start_detector(source, settings)
    frames, damaged, first_damage = 0, 0, None
    with progress_bar("segmenting") as show:
        for frame in source:
            frames += 1
            show(source.progress)
            try:
                found = detector.detect(frame, mask=True)
            except JpegError as error:
                damaged += 1
                first_damage = first_damage or f"frame {frame.index}: {error}"
            else:
                yield frame, found
    check_frames(source.name, frames, damaged, first_damage)
    note(totals(frames, damaged, time.perf_counter() - began))


def _check_mask_folder(folder: Path, inputs: Inputs, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise OSError(errno.ENOTDIR, "is a file, not a folder for masks", str(folder))
    if masks := _masks_in(folder):
        check_replaceable(masks, inputs=inputs, force=force)


def _masks_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.png") if _MASK_NAME.fullmatch(path.name))


def _write_masks(folder: Path, segmented: Segmented) -> None:
    for place, (frame, found) in enumerate(segmented):
        if place == 0:  # only now is it sure that there is something to write
            folder.mkdir(parents=True, exist_ok=True)
            for stale in _masks_in(folder):  # one left over would pass for this run's
                stale.unlink()
        with atomic_write(folder / f"{frame.index:06}.png") as file:
            file.write(_png(Image.fromarray(found.mask)) if found.mask.any() else _blank_png(found.size))


def _png(mask: Image.Image) -> bytes:
    file = io.BytesIO()
    mask.save(file, "PNG", compress_type=zlib.Z_RLE)
    return file.getvalue()


@lru_cache(1)
def _blank_png(size: tuple[int, int]) -> bytes:
    """Most frames are empty, and coding a mask takes longer than finding it."""
    return _png(Image.new("L", size))
