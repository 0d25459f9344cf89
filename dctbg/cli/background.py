"""dctbg background: the empty scene, from a cluttered recording or a few photos."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from dctbg.background import estimate_background, estimate_model
from dctbg.background.sample import APP1
from dctbg.cli.overwrite import check_output, force_option
from dctbg.cli.terminal import note, progress_bar
from dctbg.files import atomic_write
from dctbg.jpeg import DCTImage

PICTURE_SUFFIXES = ".jpg", ".jpeg", ".png"


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), metavar="FILE", help="A .jpg or .png."
)
@click.option(
    "--variance",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write each pixel's variance: as numbers to a .npy, or scaled to 0..255 to a .png or .jpg.",
)
@force_option
def background(sources: tuple[str, ...], output: Path, variance: Path | None, force: bool) -> None:
    """Recover the empty scene from a fixed camera's video, or from two photos or more."""
    _check(output, "--output", PICTURE_SUFFIXES, sources, force)
    if variance:
        _check(variance, "--variance", (*PICTURE_SUFFIXES, ".npy"), sources, force)
        if variance.resolve() == output.resolve():
            raise click.UsageError("--output and --variance name the same file")

    source = sources if len(sources) > 1 else sources[0]
    with progress_bar("background") as show:
        model = estimate_model(source, progress=show) if variance else None
        mean = model.mean if model else estimate_background(source, progress=show)
    _write(mean, output)

    if variance and model:
        if variance.suffix.lower() == ".npy":
            with atomic_write(variance) as file:
                np.save(file, model.variance)
        else:
            white = max(float(model.variance.max()), 1.0)
            levels = np.rint(model.variance * (255 / white)).astype(np.uint8)
            _write(replace(DCTImage.from_pixels(levels, quality=100), markers=mean.markers), variance)
            note(f"{variance}: white is a variance of {white:.0f}")


def _check(path: Path, flag: str, suffixes: tuple[str, ...], sources: tuple[str, ...], force: bool) -> None:
    if path.suffix.lower() not in suffixes:
        raise click.BadParameter(f"{path} must end in one of {', '.join(suffixes)}", param_hint=flag)
    check_output(path, inputs=sources, force=force)


def _write(image: DCTImage, path: Path) -> None:
    if path.suffix.lower() != ".png":
        image.write_dct(path)
        return
    from PIL import Image

    pixels = image.to_gray() if image.color_space == "gray" else image.to_rgb()
    with atomic_write(path) as file:
        Image.fromarray(pixels).save(file, "PNG", exif=dict(image.markers).get(APP1))
