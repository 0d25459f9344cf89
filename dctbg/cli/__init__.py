"""The `dctbg` command: its table of subcommands, each imported only when it runs."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

import click

from dctbg import __version__
from dctbg.cli.failures import mistakes_reported
from dctbg.cli.terminal import log_to_stderr

# The command NAME is the attribute NAME of the module dctbg.cli.NAME.
COMMANDS = {
    "demo": "Generate a street scene, scan it and draw what was found.",
    "scan": "List the motion events in recordings.",
    "watch": "Report motion on live cameras as it happens.",
    "segment": "Write foreground masks, or a video with outlines.",
    "background": "Recover the empty scene from a cluttered recording.",
    "calibrate": "Learn the correlation detector's table from an empty scene.",
    "info": "Describe a source and count its damaged frames.",
    "verify": "Check the DCT operators against the same sums on pixels.",
    "bench": "Time dctbg on this machine.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # Modules stay to the end, and searching them for garbage would be a tenth of a short run.
        gc.disable()
        command: click.Command = getattr(importlib.import_module(f"dctbg.cli.{cmd_name}"), cmd_name)
        gc.freeze()
        gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, message="dctbg %(version)s")
def _dctbg() -> None:
    """Find motion in JPEG video without decoding it to pixels."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake ends in one line on stderr and `SystemExit`."""
    # Importing NumPy would start a spinning thread for each core, and our matrices are too small to use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the locale cannot spell
    log_to_stderr()
    with mistakes_reported():
        words = list(sys.argv[1:] if arguments is None else arguments)
        with _dctbg.make_context("dctbg", words or ["--help"]) as context:
            _dctbg.invoke(context)
