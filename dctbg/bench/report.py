"""Timings as figures and as a table."""

from collections.abc import Iterable
from typing import Any

from dctbg.bench.harness import Timing


def figures(timing: Timing, fps: float) -> dict[str, Any]:
    """One timing as JSON types. `cameras` is how many at `fps` would keep one core busy."""
    return {
        "job": timing.contender.job,
        "name": timing.contender.name,
        "microseconds": round(timing.seconds * 1e6, 1),
        "frames_a_second": round(1 / timing.seconds, 1),
        "cameras": round(1 / timing.seconds / fps, 1),
        "speed_up": timing.speed_up and round(timing.speed_up, 2),
    }


def table(timings: Iterable[Timing], fps: float) -> str:
    """Timings grouped by job, in the order that the jobs first appear."""
    jobs: dict[str, list[str]] = {}
    for timing in timings:
        row = figures(timing, fps)
        lines = jobs.setdefault(row["job"], [])
        lines.append(
            f"{'' if lines else row['job']:12}{row['name']:28}{row['microseconds']:10,.0f}"
            f"{row['frames_a_second']:10,.0f}{row['cameras']:9.1f}"
            + (f"{timing.speed_up:9.1f}x" if timing.speed_up else "")
        )
    heading = f"{'job':40}{'us/frame':>10}{'frames/s':>10}{'cameras':>9}{'speed-up':>10}"
    return "\n".join([heading, *(line for lines in jobs.values() for line in lines)])
