"""The settings that `scan` and `watch` share, and how users write them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self


@dataclass(frozen=True, slots=True)
class Zone:
    """A named polygon. Its corners are (x, y) from the top left, as shares of the width and height."""

    name: str
    corners: tuple[tuple[float, float], ...]


class SettingError(ValueError):
    """A value that its setting cannot take."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(f"{key}: {reason}")
        self.key, self.reason = key, reason


@dataclass(frozen=True, slots=True)
class Settings:
    """How frames become events. Durations are in seconds."""

    fps: float = 25
    """The rate of sources that carry no times."""
    cues: Literal["all", "correlation"] = "all"
    sensitivity: float = 0.5
    background: Path | None = None
    table: Path | None = None
    min_size: float = 0.0005
    """The share of the whole frame's area that the box of a moving region must reach."""
    min_duration: float = 0.3
    gap: float = 2
    max_duration: float = 300
    zones: tuple[Zone, ...] = ()
    exclude: tuple[Zone, ...] = ()
    mask: Path | None = None
    clips: Path | None = None
    pre_roll: float = 2
    post_roll: float = 2

    def updated(self, written: Mapping[str, object], folder: Path = Path()) -> Self:
        """A copy with values as users write them, on the command line or in TOML.

        Relative paths start from `folder`. Raises `SettingError`.
        """
        values: dict[str, Any] = {}
        for key, text in written.items():
            if key not in _PARSERS:
                raise SettingError(key, "no such setting")
            try:
                value = _PARSERS[key](text)
            except ValueError as error:
                raise SettingError(key, str(error)) from None
            values[key] = (folder / value).absolute() if isinstance(value, Path) else value
        return replace(self, **values)


_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
_DURATION_PART = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*(ms|min|s|m|h)\s*")


def parse_duration(written: object) -> float:
    """Seconds, from `90`, `1.5s`, `500ms`, `2m` or `1h30m`."""
    text = str(written).strip().lower()
    if (parts := _DURATION_PART.findall(text)) and not _DURATION_PART.sub("", text):
        return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    return _number(written, 0, math.inf, "a duration such as 1.5s or 2m")


def _number(written: object, least: float, most: float, wanted: str) -> float:
    try:
        number = float(str(written))
    except ValueError:
        number = math.nan
    if not (least <= number <= most and math.isfinite(number)):
        raise ValueError(f"{written!r} is not {wanted}")
    return number


def _max_duration(written: object) -> float:
    if (seconds := parse_duration(written)) < 1:
        raise ValueError(f"{written!r} is shorter than a second")
    return seconds


def _percentage(written: object) -> float:
    """The sign is required, since a bare 0.5 could mean half the frame or half a percent."""
    text = str(written).strip()
    wanted = "a percentage of the frame such as 0.5%"
    return _number(text.removesuffix("%"), 0, 100 if text.endswith("%") else 0, wanted) / 100


def _cues(written: object) -> object:
    if written not in ("all", "correlation"):
        raise ValueError(f"{written!r} is neither 'all' nor 'correlation'")
    return written


def _path(written: object) -> Path:
    if not isinstance(written, str | Path) or not written:
        raise ValueError(f"{written!r} is not a path")
    return Path(written).expanduser()


def _zones(written: object) -> tuple[Zone, ...]:
    """From a table of names and corners, or from one or more of `[NAME=]x,y,x,y,...`."""
    if isinstance(written, Mapping):
        return tuple(Zone(str(name), _corners(corners)) for name, corners in written.items())
    entries = written if isinstance(written, Sequence) and not isinstance(written, str) else [written]
    zones = []
    for place, entry in enumerate(entries, 1):
        name, _, corners = str(entry).rpartition("=")
        zones.append(Zone(name.strip() or f"zone{place}", _corners(corners)))
    return tuple(zones)


def _corners(written: object) -> tuple[tuple[float, float], ...]:
    """From Frigate's `x,y,x,y,...`, or a list of numbers or of pairs."""
    wanted = "a coordinate from 0 to 1 (divide pixels by the frame's width or height)"
    numbers = [_number(word, 0, 1, wanted) for word in re.findall(r"[^\s,;()\[\]'\"]+", str(written))]
    if len(numbers) % 2 or len(numbers) < 6:
        raise ValueError(f"a polygon needs an x and a y for each of three or more corners, not {written!r}")
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


_PARSERS: dict[str, Callable[[object], Any]] = {
    "fps": lambda written: _number(written, 1e-6, 1e6, "a positive number of frames a second"),
    "cues": _cues,
    "sensitivity": lambda written: _number(written, 0, 1, "a number from 0 to 1"),
    "background": _path,
    "table": _path,
    "min_size": _percentage,
    "min_duration": parse_duration,
    "gap": parse_duration,
    "max_duration": _max_duration,
    "zones": _zones,
    "exclude": _zones,
    "mask": _path,
    "clips": _path,
    "pre_roll": parse_duration,
    "post_roll": parse_duration,
}
