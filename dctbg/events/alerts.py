"""Which other programs hear of events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dctbg.address import Address, is_url
from dctbg.events.outputs import Output


@dataclass(frozen=True, slots=True)
class Alerts:
    mqtt: str | None = field(default=None, repr=False)
    mqtt_password: str | None = field(default=None, repr=False)
    on_event: str | Sequence[str] | None = None
    secrets: frozenset[str] = frozenset()
    """The environment variables that hold passwords."""

    def outputs(self, cameras: Sequence[str], *, live: bool) -> Iterator[Output]:
        if self.on_event is not None:
            from dctbg.events.hook import Hook

            yield Hook(self.on_event, live=live, secrets=self.secrets)
        if self.mqtt is not None:
            try:
                from dctbg.events.mqtt import Mqtt
            except ModuleNotFoundError:
                raise ValueError("MQTT needs the paho-mqtt package: pip install 'dctbg[mqtt]'") from None
            url = self.mqtt if is_url(self.mqtt) else f"mqtt://{self.mqtt}"
            yield Mqtt(Address.parse(url, self.mqtt_password, "DCTBG_MQTT_PASSWORD"), cameras, live=live)
