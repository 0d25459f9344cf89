"""Publishes events to an MQTT broker, and describes the cameras to Home Assistant."""

import json
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import MQTT_ERR_QUEUE_SIZE, Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from dctbg import __version__
from dctbg.address import Address
from dctbg.events.event import Event
from dctbg.events.names import identifier

PORTS = {"mqtt": 1883, "mqtts": 8883}
DISCOVERY_PREFIX = "homeassistant"
MOST_WAITING = 1000
PATIENCE = 5
"""Seconds for which a broker is waited for, where it is waited for at all."""

log = logging.getLogger("dctbg")


class Mqtt:
    """With `live`, no call waits for the broker, and `cameras` are announced each time it is reached.

    Otherwise the events are of recordings: each is delivered before the next, and nothing is retained.
    """

    def __init__(self, broker: Address, cameras: Sequence[str] = (), *, live: bool) -> None:
        host, port, self._prefix = _locate(broker)
        self._broker, self._live = broker, live
        self._lock = threading.Lock()
        self._retained: dict[str, str] = {}
        self._answered = threading.Event()
        self._trouble: str | None = None

        client = self._client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_connect_fail = lambda *_: self._report("the broker cannot be reached")
        client.max_queued_messages_set(MOST_WAITING)
        client.reconnect_delay_set(1, 15)
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.scheme == "mqtts":
            client.tls_set()
        if live:
            # Named after a camera, so that several processes can share a prefix.
            self._status = f"{self._prefix}/status/{identifier(cameras[0])}"
            client.will_set(self._status, "offline", qos=1, retain=True)
            for camera in cameras:
                self._describe(camera)
            self._retain(self._status, "online")
        client.connect_async(host, port, keepalive=30)
        client.loop_start()
        if not live and not (self._answered.wait(PATIENCE) and client.is_connected()):
            trouble = self._trouble or "the broker does not answer"
            self.close()
            raise ConnectionError(f"{broker}: {trouble}")

    def started(self, event: Event) -> None:
        if self._live:
            self._publish("start", event)
            self._retain(self._topic(event.source, "motion"), "ON")

    def ended(self, event: Event) -> None:
        message = self._publish("end", event)
        if not self._live and not _delivered(message):
            raise ConnectionError(f"{self._broker}: the broker did not take an event")
        if self._live and not event.split:
            self._retain(self._topic(event.source, "motion"), "OFF")

    def set_online(self, camera: str, online: bool) -> None:
        self._retain(self._topic(camera, "status"), "online" if online else "offline")

    def close(self) -> None:
        if self._live and self._client.is_connected():  # a broker sends no will after a clean goodbye
            _delivered(self._client.publish(self._status, "offline", qos=1, retain=True))
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    def _topic(self, camera: str, leaf: str) -> str:
        return f"{self._prefix}/{identifier(camera)}/{leaf}"

    def _describe(self, camera: str) -> None:
        unique_id = f"{identifier(self._prefix)}_{identifier(camera)}"
        sensor = {
            "name": "Motion",
            "unique_id": unique_id,
            "device_class": "motion",
            "state_topic": self._topic(camera, "motion"),
            "json_attributes_topic": self._topic(camera, "event"),
            "availability": [{"topic": self._status}, {"topic": self._topic(camera, "status")}],
            "availability_mode": "all",
            "device": {"identifiers": [unique_id], "name": camera, "model": "dctbg"},
            "origin": {"name": "dctbg", "sw_version": __version__},
        }
        self._retain(f"{DISCOVERY_PREFIX}/binary_sensor/{unique_id}/config", json.dumps(sensor))
        self._retain(self._topic(camera, "motion"), "OFF")
        self.set_online(camera, False)

    def _publish(self, state: str, event: Event) -> MQTTMessageInfo:
        """Events wait in the client's queue while the broker is away."""
        payload = json.dumps({"event": state, **event.as_dict()})
        message = self._client.publish(self._topic(event.source, "event"), payload, qos=1)
        if message.rc == MQTT_ERR_QUEUE_SIZE:
            self._report(f"{MOST_WAITING} messages are waiting for the broker, so later ones are lost")
        return message

    def _retain(self, topic: str, payload: str) -> None:
        """States do not wait, or an old ON could follow a new OFF. The latest go out on connecting."""
        with self._lock:
            self._retained[topic] = payload
            if self._client.is_connected():
                self._client.publish(topic, payload, retain=True)

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self._report(f"the broker refuses the connection: {reason}")
            return
        if self._trouble:
            log.info("%s: connected", self._broker)
        self._trouble = None
        self._answered.set()
        with self._lock:
            for topic, payload in self._retained.items():
                client.publish(topic, payload, retain=True)

    def _on_disconnect(self, *_: Any) -> None:
        if not self._trouble:
            self._report("the connection was lost")

    def _report(self, trouble: str) -> None:
        if self._live and trouble != self._trouble:
            log.warning("%s: %s; trying again", self._broker, trouble)
        self._trouble = trouble
        self._answered.set()


def _locate(broker: Address) -> tuple[str, int, str]:
    """Host, port and topic prefix."""
    with suppress(ValueError):
        parts = urlsplit(broker.url(), allow_fragments=False)
        prefix = parts.path.strip("/") or "dctbg"
        if broker.scheme in PORTS and parts.hostname and not parts.query and not {"+", "#"} & set(prefix):
            return parts.hostname, parts.port or PORTS[broker.scheme], prefix
    raise ValueError(
        f"{broker}: a broker is written as mqtt[s]://[USER@]HOST[:PORT][/PREFIX], with no + or #"
    )


def _delivered(message: MQTTMessageInfo) -> bool:
    try:
        message.wait_for_publish(PATIENCE)
        return message.is_published()
    except (RuntimeError, ValueError):  # there is no connection, or no room in the queue
        return False
