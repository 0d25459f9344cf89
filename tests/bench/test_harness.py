from itertools import islice
from types import SimpleNamespace

import pytest

from dctbg.bench import harness
from dctbg.bench.harness import Contender, measure, to_and_fro


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when a contender says so."""
    clock = SimpleNamespace(now=0)
    clock.monotonic = clock.process_time = lambda: clock.now
    monkeypatch.setattr(harness, "time", clock)
    return clock


def costing(clock, job, seconds, ours=False):
    def work(frame):
        clock.now += seconds

    return Contender(job, f"{seconds} s", lambda: work, ours)


def test_the_speed_up_is_over_the_fastest_peer_at_the_same_job(clock):
    costs = ("a", 2, True), ("a", 10), ("a", 6), ("b", 1), ("c", 3, True)
    timings = measure([costing(clock, *cost) for cost in costs], [b"1", b"2", b"3"], 3000)
    assert [timing.seconds for timing in timings] == [2, 10, 6, 1, 3]
    assert [timing.speed_up for timing in timings] == [3, None, None, None, None]
    assert clock.now == pytest.approx(3000, rel=0.15)


@pytest.mark.parametrize(("job", "warm_up"), [("read", 2), ("detect", 40)])
def test_a_slow_machine_plays_fewer_frames_rather_than_taking_longer(clock, job, warm_up):
    (timing,) = measure([costing(clock, job, 1)], [b""] * 120, 12)
    assert (timing.seconds, clock.now) == (1, warm_up + 12)


def test_the_scene_never_jumps():
    assert "".join(islice(to_and_fro("abc"), 8)) == "abccbaab"


def test_a_peer_that_cannot_read_the_frames_is_left_out(clock):
    ours = costing(clock, "a", 1, True)
    (timing,) = measure([ours, Contender("a", "picky", lambda: int)], [b"not a number"], 10)
    assert (timing.contender, timing.speed_up) == (ours, None)
