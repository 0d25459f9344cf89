"""Turns mistakes and signals into one line on stderr and an exit status."""

import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from dctbg.address import without_password
from dctbg.errors import describe

_SIGNALLED = 128  # shells report death by signal N as 128 + N
_SIGPIPE = 13  # Windows has no name for it
_QUOTED_URL = re.compile(r"\w+:/\S*[^\s')]")  # click repeats the word that it could not place

log = logging.getLogger("dctbg")


class Terminated(KeyboardInterrupt):
    """SIGTERM. It unwinds as Ctrl-C does, so that whatever is open gets closed."""


@contextmanager
def mistakes_reported() -> Iterator[None]:
    """Commands raise OSError, ValueError or a click exception for a mistake. Anything else is a bug."""
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
        sys.stdout.flush()
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "dctbg"
        message = _QUOTED_URL.sub(lambda url: without_password(url[0]), error.format_message().rstrip("."))
        _fail(f"{message} (see '{command} --help')", error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail("the output pipe was closed", _SIGNALLED + _SIGPIPE)
    except Terminated:
        _fail("terminated", _SIGNALLED + signal.SIGTERM)
    except KeyboardInterrupt:
        _fail("interrupted", _SIGNALLED + signal.SIGINT)
    except MemoryError:
        _fail("out of memory", 1)
    except (OSError, ValueError) as error:
        _fail(describe(error), 1)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _terminate(*_: object) -> NoReturn:
    raise Terminated


def _fail(message: str, status: int) -> NoReturn:
    log.error("%s", message)
    sys.exit(status)
