import signal

import pytest

from dctbg import _cpu

# A shell's background jobs ignore Ctrl-C, and so would the commands that tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=_cpu.LEVELS)
def cpu_level(request):
    """Run the test once at each instruction set that this CPU has."""
    before = _cpu.level()
    _cpu.set_level(request.param)
    yield request.param
    _cpu.set_level(before)
