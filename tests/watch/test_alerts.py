import json
import re
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from loopback import Mosquitto, closed_port
from scanning import wait_until

from dctbg.address import Address
from dctbg.events import hook
from dctbg.events.event import Event
from dctbg.events.hook import Hook
from dctbg.events.mqtt import Mqtt

EVENT = Event("porch", 1, 10, 20, 1.0, 2.0, (64, 48), (1, 2, 3, 4), zones=("door", "path"))


def connect(broker, cameras=("porch",), login="", live=True):
    return closing(Mqtt(Address.parse(f"mqtt://{login}127.0.0.1:{broker.port}"), cameras, live=live))


def said(heard, topic):
    return [text for where, text in heard if where == topic]


def test_home_assistant_learns_of_each_camera_whatever_its_name(tmp_path):
    names = ["porch", "a/b", "a+b", "#", "двор"]
    with Mosquitto(tmp_path) as broker, broker.listening() as early, connect(broker, names) as mqtt:
        mqtt.set_online("a/b", True)
        mqtt.started(replace(EVENT, source="a/b"))
        wait_until(lambda: "ON" in dict(early).values() and said(early, "dctbg/status/porch"))
        with broker.listening() as late:  # as when Home Assistant restarts
            wait_until(lambda: len(late) >= 3 * len(names) + 1)
    retained = dict(late)
    discovery = re.compile(r"homeassistant/binary_sensor/[a-zA-Z0-9_-]+/config")
    sensors = [json.loads(text) for topic, text in retained.items() if discovery.fullmatch(topic)]
    assert sorted(sensor["device"]["name"] for sensor in sensors) == sorted(names)
    assert len({sensor["unique_id"] for sensor in sensors}) == len(names)
    for sensor in sensors:
        states = [
            retained[sensor["state_topic"]],
            *(retained[each["topic"]] for each in sensor["availability"]),
        ]
        moving = sensor["device"]["name"] == "a/b"
        assert states == (["ON", "online", "online"] if moving else ["OFF", "online", "offline"])
        assert (sensor["device_class"], sensor["availability_mode"]) == ("motion", "all")


def test_motion_stays_on_through_a_split_and_goodbye_is_offline(tmp_path):
    with Mosquitto(tmp_path) as broker, broker.listening() as heard:
        with connect(broker) as mqtt:
            wait_until(lambda: said(heard, "dctbg/status/porch"))
            for event in (replace(EVENT, split=True), EVENT):
                mqtt.started(event)
                mqtt.ended(event)
        wait_until(lambda: said(heard, "dctbg/status/porch") == ["online", "offline"])
    assert said(heard, "dctbg/porch/motion") == ["OFF", "ON", "ON", "OFF"]
    assert json.loads(said(heard, "dctbg/porch/event")[-1]) == {"event": "end", **EVENT.as_dict()}


def test_a_broker_that_comes_late_or_restarts_gets_the_present_state(tmp_path, monkeypatch):
    monkeypatch.setattr("dctbg.events.mqtt.PATIENCE", 0.1)
    broker = Mosquitto(tmp_path)
    with connect(broker) as mqtt:
        for announce, state in ((mqtt.started, "ON"), (mqtt.ended, "OFF")):
            announce(EVENT)
            with broker, broker.listening() as heard:
                wait_until(
                    lambda heard=heard: len({topic for topic, _ in heard} - {"dctbg/porch/event"}) == 4
                )
            assert said(heard, "dctbg/porch/motion") == [state]


def test_logins(tmp_path, monkeypatch, caplog):
    with Mosquitto(tmp_path, ("me", "right")) as broker, broker.listening() as heard:
        with pytest.raises(ConnectionError, match="Not authorized") as caught:
            connect(broker, login="me:hunter2@", live=False)
        with connect(broker, login="me:hunter2@"):
            wait_until(lambda: "Not authorized" in caplog.text)
        assert "hunter2" not in caplog.text + str(caught.value)
        monkeypatch.setenv("DCTBG_PASSWORD", "right")
        with connect(broker, login="me@", live=False) as mqtt:
            mqtt.started(EVENT)
            mqtt.ended(EVENT)
        wait_until(lambda: heard)
    assert [topic for topic, _ in heard] == ["dctbg/porch/event"]


def test_a_scan_does_not_start_without_its_broker():
    with closed_port() as port, pytest.raises(ConnectionError, match="cannot be reached"):
        Mqtt(Address.parse(f"mqtt://127.0.0.1:{port}"), live=False)


@pytest.mark.parametrize(
    "url", ["ftp://127.0.0.1", "mqtt://", "mqtt://127.0.0.1:port", "mqtt://127.0.0.1/a/#"]
)
def test_a_malformed_broker_is_refused(url):
    with pytest.raises(ValueError, match="a broker is written as"):
        Mqtt(Address.parse(url), live=False)


def python(code):
    return [sys.executable, "-I", "-S", "-c", f"import json, os, time; {code}"]


def test_a_hook_gets_the_event_as_text_and_no_password(capfd, monkeypatch):
    monkeypatch.setenv("DCTBG_MQTT_PASSWORD", "hunter2")
    monkeypatch.setenv("PORCH", "hunter2")
    event = replace(EVENT, source="$(date); 'x'")
    with closing(Hook(python("print(json.dumps(dict(os.environ)))"), live=True, secrets=["PORCH"])) as output:
        output.started(event)
        output.ended(event)
    out, err = capfd.readouterr()
    start, end = map(json.loads, err.splitlines())
    assert not out and "hunter2" not in err
    assert (start["DCTBG_EVENT"], end["DCTBG_EVENT"], end["DCTBG_SOURCE"]) == ("start", "end", event.source)
    assert (end["DCTBG_BOX"], end["DCTBG_ZONES"], end["DCTBG_CLIP"]) == ("1,2,3,4", "door,path", "")
    assert json.loads(end["DCTBG_JSON"]) == {"event": "end", **event.as_dict()}


def test_a_slow_hook_holds_up_neither_its_camera_nor_another(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hook, "MOST_WAITING", 2)
    code = "open(os.environ['DCTBG_SOURCE'], 'w')\nwhile not os.path.exists('go'): time.sleep(0.01)"
    with closing(Hook(python(code), live=True)) as output:
        for source in ("a", "a", "a", "b"):
            output.started(replace(EVENT, source=source))
        wait_until((tmp_path / "b").exists)
        (tmp_path / "go").touch()
    assert caplog.text.count("too slow") == 1


def test_a_hook_that_fails_or_hangs_is_reported(monkeypatch, caplog):
    Hook(python("os._exit(3)"), live=False).ended(EVENT)
    monkeypatch.setattr(hook, "TIME_LIMIT", 0)
    Hook(python("time.sleep(60)"), live=False).ended(EVENT)
    assert "status 3" in caplog.text and "was stopped" in caplog.text


@pytest.mark.parametrize("command", ["", "no-such-program --flag", "echo 'open"])
def test_a_command_that_cannot_run_is_refused_at_once(command):
    with pytest.raises(ValueError, match="the command for events"):
        Hook(command, live=True)
