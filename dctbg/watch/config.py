"""What to watch, from the command line and from a TOML file."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dctbg.address import is_url, read_password, without_password
from dctbg.errors import describe
from dctbg.events.alerts import Alerts
from dctbg.events.settings import SettingError, Settings, parse_duration
from dctbg.sources.opening import TIMEOUT

_NAMED = re.compile(r"([^=:/\\?]+)=(.+)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class CameraConfig:
    name: str
    source: str = field(repr=False)
    settings: Settings = field(default_factory=Settings)
    password: str | None = field(default=None, repr=False)
    timeout: float = TIMEOUT


@dataclass(frozen=True, slots=True)
class Config:
    cameras: list[CameraConfig]
    alerts: Alerts
    state: Path | None


def configure(path: Path | None, sources: list[str], typed: Mapping[str, object]) -> Config:
    """The cameras of a file, and `sources` written as [NAME=]SOURCE.

    What is `typed` on the command line, by its TOML key, wins over a camera's table, which wins over the
    top of the file. A mistake raises ValueError.
    """
    secrets: set[str] = set()
    top = _Table(_load(path) if path else {}, f"{path}: ", path.parent if path else Path(), secrets)
    line = _Table(typed, "", Path(), secrets)

    mqtt, mqtt_password = _last(top.text("mqtt"), line.text("mqtt")), top.password("mqtt_")
    on_event = _last(top.command("on_event"), line.command("on_event"))
    state = _last(top.path("state"), line.path("state"))
    tables = top.cameras() + [_named(source, secrets) for source in sources]
    password, typed_password = top.password(), line.password()
    timeout, typed_timeout = top.timeout(), line.timeout()
    common = top.settings(Settings())

    cameras: dict[str, CameraConfig] = {}
    for name, table in tables:
        if name in cameras:
            raise ValueError(f"two cameras are called {name!r}; tell them apart as NAME=SOURCE")
        cameras[name] = CameraConfig(
            name,
            table.source(),
            password=_last(password, table.password(), typed_password),
            timeout=_last(TIMEOUT, timeout, table.timeout(), typed_timeout),
            settings=line.settings(table.settings(common)),
        )
    if not cameras:
        raise ValueError(f"{path}: no cameras; give each a [cameras.NAME] table with a source")
    return Config(list(cameras.values()), Alerts(mqtt, mqtt_password, on_event, frozenset(secrets)), state)


def _last(*values: Any) -> Any:
    return next((value for value in reversed(values) if value is not None), None)


def _load(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:  # it may be a camera's URL, after -c
        raise ValueError(f"{without_password(str(path))}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}: line {line} is not UTF-8; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from None


def _named(written: str, secrets: set[str]) -> tuple[str, "_Table"]:
    named = None if os.path.lexists(written) else _NAMED.fullmatch(written)
    name, source = map(str.strip, named.groups()) if named else (without_password(written), written)
    return "stdin" if name == "-" else name, _Table({"source": source}, "", None, secrets)


class _Table:
    """Each method takes its keys out, so that `settings` gets the rest and refuses those it does not know."""

    def __init__(
        self, written: Mapping[str, object], place: str, folder: Path | None, secrets: set[str]
    ) -> None:
        self._place, self._folder, self._secrets = place, folder, secrets
        self._left = dict(written)

    def text(self, key: str) -> str | None:
        value = self._left.pop(key, None)
        if value is None or (isinstance(value, str) and value):
            return value
        raise self._mistake(key, "must be text in quotes, and not empty")

    def path(self, key: str) -> Path | None:
        text = self.text(key)
        return None if text is None else (self._folder or Path()) / Path(text).expanduser()

    def command(self, key: str) -> str | list[str] | None:
        words = self._left.get(key)
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            del self._left[key]
            return words
        return self.text(key)

    def source(self) -> str:
        source = self.text("source")
        if source is None:
            raise self._mistake("source", "is missing")
        if self._folder is None or source == "-" or is_url(source) or without_password(source) != source:
            return source
        return str(self._folder / Path(source).expanduser())

    def timeout(self) -> float | None:
        if "timeout" not in self._left:
            return None
        with self._blaming("timeout"):
            seconds = parse_duration(self._left.pop("timeout"))
            if not 0 < seconds <= 3600:
                raise ValueError("must be above 0 and at most an hour")
        return seconds

    def password(self, prefix: str = "") -> str | None:
        key = f"{prefix}password"
        password, variable, path = self.text(key), self.text(f"{key}_env"), self.path(f"{key}_file")
        if sum(given is not None for given in (password, variable, path)) > 1:
            raise self._mistake(key, f"give only one of {key}, {key}_env and {key}_file")
        if variable:
            if variable not in os.environ:
                raise self._mistake(f"{key}_env", "no such variable is set")  # it may be the password itself
            self._secrets.add(variable)
            return os.environ[variable]
        with self._blaming(f"{key}_file"):
            return read_password(path) if path else password

    def cameras(self) -> list[tuple[str, "_Table"]]:
        tables = self._left.pop("cameras", {})
        if not isinstance(tables, dict):
            raise self._mistake("cameras", "give each camera a table of its own, as [cameras.NAME]")
        for name, table in tables.items():
            if not isinstance(table, dict):
                raise self._mistake(f"cameras.{name}", "must be a table, written as [cameras.NAME]")
        return [
            (name, _Table(table, f"{self._place}cameras.{name}.", self._folder, self._secrets))
            for name, table in tables.items()
        ]

    def settings(self, inherited: Settings) -> Settings:
        for key in self._left.keys() & {"mqtt", "on_event", "state"}:
            raise self._mistake(key, "belongs at the top of the file, before the first [table]")
        try:
            return inherited.updated(self._left, self._folder or Path())
        except SettingError as error:
            raise self._mistake(error.key, error.reason) from None

    def _mistake(self, key: str, reason: str) -> ValueError:
        return ValueError(f"{self._place}{key}: {reason}")

    @contextmanager
    def _blaming(self, key: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise self._mistake(key, describe(error)) from None
