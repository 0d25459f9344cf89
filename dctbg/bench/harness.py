"""Timing side by side: contenders take turns on the same frames, on one core, in CPU time."""

import logging
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

ROUNDS = 5
LEARNING_JOBS = "detect", "mask"
WARM_UP_TURNS = 20  # those jobs learn from one pass over the frames, unless it would take longer than this

Work = Callable[[Any], object]

log = logging.getLogger("dctbg")


@dataclass(frozen=True, slots=True)
class Contender:
    """One way to do a job."""

    job: str
    name: str
    start: Callable[[], Work]
    """Gives the function to call on each frame, with fresh state."""
    ours: bool = False
    prepare: Callable[[bytes], Any] = bytes
    """Turns a JPEG into what that function takes. It is not timed."""


@dataclass(frozen=True, slots=True)
class Timing:
    contender: Contender
    seconds: float
    """For one frame."""
    speed_up: float | None
    """For dctbg's contenders: how many times faster than the fastest peer at the same job, if any ran."""


def measure(contenders: Sequence[Contender], jpegs: Sequence[bytes], seconds: float) -> list[Timing]:
    """Spend about `seconds` after a warm-up. The median of the rounds counts."""
    turn = seconds / (ROUNDS + 1) / len(contenders)
    players = {contender: _turns(contender, jpegs, turn) for contender in contenders}
    times: dict[Contender, list[float]] = {contender: [] for contender in contenders}
    for _ in range(ROUNDS):
        for contender in list(times):
            try:
                times[contender].append(next(players[contender]))
            except (OSError, ValueError) as error:
                if contender.ours:
                    raise
                log.warning("left out %s, which cannot read these frames: %s", contender.name, error)
                del times[contender]
    medians = {contender: statistics.median(taken) for contender, taken in times.items()}
    timings = []
    for contender, median in medians.items():
        rivals = [theirs for peer, theirs in medians.items() if peer.job == contender.job and not peer.ours]
        timings.append(Timing(contender, median, min(rivals) / median if contender.ours and rivals else None))
    return timings


def to_and_fro(items: Sequence[Any]) -> Iterator[Any]:
    """Forwards then backwards for ever, so that the scene never jumps."""
    return cycle([*items, *reversed(items)])


def _turns(contender: Contender, jpegs: Sequence[bytes], seconds: float) -> Iterator[float]:
    """Warm up, then work for about `seconds` at each step and yield the time that a frame took."""
    work, frames = contender.start(), to_and_fro([contender.prepare(jpeg) for jpeg in jpegs])
    _play(
        work, islice(frames, len(jpegs)), seconds * (WARM_UP_TURNS if contender.job in LEARNING_JOBS else 1)
    )
    count = _play(work, frames, seconds)
    if count > len(jpegs):  # whole passes, where they fit, give every contender the same frames
        count -= count % len(jpegs)
    while True:
        start = time.process_time()
        for frame in islice(frames, count):
            work(frame)
        yield (time.process_time() - start) / count


def _play(work: Work, frames: Iterator[Any], seconds: float) -> int:
    """Work on at least one frame, until the frames or the time run out. Gives their number."""
    count, deadline = 0, time.monotonic() + seconds
    for frame in frames:
        work(frame)
        count += 1
        if not time.monotonic() < deadline:
            break
    return count
