"""`dctbg bench`: time dctbg on this machine, beside whichever peers are installed."""

import json

import click

from dctbg import __version__, _cpu
from dctbg.bench import machine, report, streams
from dctbg.bench.contenders import installed_peers, our_stages
from dctbg.bench.harness import measure
from dctbg.bench.scene import Scene

FORMAT_VERSION = 1
SIZES = (320, 240), (640, 480)
FRAMES_WEIGHED = 8


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option(
    "--seconds", type=click.FloatRange(0, 3600), default=3, metavar="N", help="Time for each stream."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line a stream in place of the tables.")
def bench(sources: tuple[str, ...], seconds: float, as_json: bool) -> None:
    """Time each stage on one core, on the first frames of each SOURCE or on generated streams.

    The speed-up is over the fastest peer at the same job. Install simplejpeg and opencv-python-headless
    to have more peers than Pillow.
    """
    generated = (streams.generated("generated street", Scene(*size)) for size in SIZES)
    played = [streams.recorded(source) for source in sources] or generated
    contenders, cpu = our_stages() + installed_peers(), machine.cpu_name()
    click.echo(f"dctbg {__version__} on one core of {cpu}, {_cpu.level()} kernels", err=as_json)
    for stream in played:
        click.echo(f"\n{stream}", err=as_json)
        timings = measure(contenders, stream.jpegs, seconds)
        memory = machine.peak_memory(stream.jpegs[:FRAMES_WEIGHED])
        if as_json:
            record = {
                "cpu": cpu,
                "kernels": _cpu.level(),
                "source": stream.name,
                "size": stream.size,
                "frame_bytes": stream.frame_bytes,
                "fps": stream.fps,
                "peak_memory_bytes": memory,
                "stages": [report.figures(timing, stream.fps) for timing in timings],
                "version": FORMAT_VERSION,
            }
            click.echo(json.dumps(record))
        else:
            click.echo(report.table(timings, stream.fps))
            click.echo(f"peak memory of a process that runs detect: {memory / 1e6:.0f} MB")
