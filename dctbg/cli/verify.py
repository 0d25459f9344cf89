"""`dctbg verify`: the operators on coefficients against the same sums on Pillow's pixels."""

import logging

import click

import dctbg
from dctbg.cli.terminal import progress_bar
from dctbg.errors import JpegError
from dctbg.ops.equivalence import Verifier

log = logging.getLogger("dctbg")


@click.command()
@click.argument("source")
@click.option("--frames", type=click.IntRange(1), default=20, metavar="N", help="How many frames to sample.")
def verify(source: str, frames: int) -> None:
    """Check that the operators on SOURCE's coefficients equal the same sums on its pixels.

    Pillow decodes the pixels. The exit status is 1 if an error is larger than rounding can explain.
    """
    verifier, compared, refusals = Verifier(), 0, []
    with dctbg.open(source) as opened, progress_bar("verifying") as show:
        for frame in opened.sample(frames):
            try:
                verifier.add(frame.data)
                compared += 1
            except JpegError as error:
                refusals.append(f"frame {frame.index}: {error}")
            show((compared + len(refusals)) / frames)
    if not compared:
        raise click.ClickException("; ".join([f"{opened.name}: no frame could be compared", *refusals[:1]]))
    if refusals:
        log.warning("left out %d of %d frames; %s", len(refusals), compared + len(refusals), refusals[0])

    results = {
        "pixels (grey levels)": verifier.pixels,
        "mean removal (distance)": verifier.mean_removal,
        "energy (square root)": verifier.energy,
        "SSD (square root)": verifier.ssd,
        "correlation (radians)": verifier.correlation,
    }
    click.echo(f"{'':24}{'blocks':>10}{'largest error':>15}{'bound':>9}")
    for name, result in results.items():
        figures = f"{result.error:15.4f}{result.bound:9.4f}  {'ok' if result.holds else 'EXCEEDED'}"
        click.echo(f"{name:24}{result.blocks:10}{figures if result.blocks else '  none is suitable'}")
    if not all(result.holds for result in results.values()):
        raise click.ClickException(f"{opened.name}: coefficients and pixels differ by more than rounding")
