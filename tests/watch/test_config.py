from pathlib import Path

import pytest

from dctbg.watch.config import configure

FILE = """
gap = "5s"
clips = "clips"
mqtt = "mqtt://me@127.0.0.1"
mqtt_password_env = "BROKER"
on_event = ["notify", "two words"]
state = "state"

[cameras.porch]
source = "http://admin@127.0.0.1/video"
password_file = "porch.txt"
gap = 1
zones.door = "0,0,1,0,1,1"

[cameras."back yard"]
source = "yard.mjpeg"
timeout = "1m"
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("BROKER", "hunter2")
    (tmp_path / "porch.txt").write_text("hunter2\n")

    def read(text, sources=(), encoding="utf-8", **typed):
        (tmp_path / "cameras.toml").write_bytes(text.encode(encoding))
        return configure(tmp_path / "cameras.toml", list(sources), typed)

    return read


def test_cameras_inherit_from_the_top_and_paths_start_at_the_file(read, tmp_path):
    config = read(FILE)
    porch, yard = config.cameras
    assert (porch.name, porch.password, porch.timeout, porch.settings.gap) == ("porch", "hunter2", 10, 1)
    assert (yard.name, yard.password, yard.timeout, yard.settings.gap) == ("back yard", None, 60, 5)
    assert [zone.name for zone in porch.settings.zones] == ["door"] and not yard.settings.zones
    assert [Path(yard.source), yard.settings.clips, config.state] == [
        tmp_path / name for name in ("yard.mjpeg", "clips", "state")
    ]
    assert (config.alerts.mqtt_password, config.alerts.on_event) == ("hunter2", ["notify", "two words"])
    assert "hunter2" not in repr(config)


def test_the_command_line_wins_and_adds_cameras(read):
    config = read(
        FILE, ["gate=rtsp://127.0.0.1/a?b=c", "http://a:hunter2@127.0.0.1/?b=c", "-"], gap="9", timeout="2"
    )
    assert [camera.name for camera in config.cameras[2:]] == ["gate", "http://127.0.0.1/?b=c", "stdin"]
    assert config.cameras[2].source == "rtsp://127.0.0.1/a?b=c"
    assert {(camera.settings.gap, camera.timeout) for camera in config.cameras} == {(9, 2)}


def test_a_file_saved_on_windows(read):
    assert read(FILE.replace("\n", "\r\n"), encoding="utf-8-sig") == read(FILE)
    with pytest.raises(ValueError, match="line 1 is not UTF-8"):
        read(FILE, encoding="utf-16")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"5s"', "5s", "line 2"),
        ("gap = 1", "gapp = 1", "cameras.porch.gapp: no such setting"),
        ("gap = 1", 'gap = "soon"', "cameras.porch.gap: 'soon' is not a duration"),
        ("gap = 1", 'state = "x"', "cameras.porch.state: belongs at the top"),
        ("gap = 1", 'password = "hunter2"', "cameras.porch.password: give only one"),
        ('source = "yard', 'url = "yard', "cameras.back yard.source: is missing"),
        ('"porch.txt"', '"lost.txt"', "password_file: .*lost.txt: No such file"),
        ('"BROKER"', '"hunter2"', "mqtt_password_env: no such variable"),
        ('"1m"', "0", "timeout: must be above 0"),
        ("[cameras.", "[camera.", "camera: no such setting"),
        (FILE, "[[cameras]]", r"cameras: .*\[cameras.NAME\]"),
        (FILE, "", "no cameras"),
    ],
)
def test_a_mistake_names_its_line_or_key(read, old, new, message):
    with pytest.raises(ValueError, match=f"cameras.toml: .*{message}") as caught:
        read(FILE.replace(old, new))
    assert "hunter2" not in str(caught.value)


def test_names_must_differ(read):
    with pytest.raises(ValueError, match="two cameras are called 'porch'"):
        read(FILE, ["porch=-"])
