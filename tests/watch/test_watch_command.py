import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from loopback import Mosquitto, challenge, closed_port, serving, streaming
from scanning import FPS, LENGTH, events_in, record, run, start, street, true_span, wait_until

import dctbg

BRISK = ["--json", "--min-duration", "0"]  # on a busy machine, frames may all come at once


@contextmanager
def watching(*arguments):
    with start("watch", *arguments, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def car_arrives():
    """A camera that falls silent with a car in mid-street."""
    return serving(streaming(street()[1][:32], period=0.04))


def test_stdin_gives_an_event_as_it_starts_and_as_it_ends():
    done = run("watch", "-", "--json", "--fps", FPS, input=b"".join(street()[1]))
    started, ended = events_in(done.stdout)
    assert (started["event"], ended["event"], ended["source"]) == ("start", "end", "stdin")
    assert (ended["start_frame"], ended["end_frame"]) == pytest.approx(true_span(), abs=4)
    assert (done.returncode, done.stderr.decode()) == (
        0,
        f"dctbg: stdin: watching, 256x192\nstdin: {LENGTH} frames read, 0 damaged, 0 dropped\n",
    )


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_a_signal_ends_the_event_completes_its_clip_and_saves_the_model(tmp_path, stop, status):
    keeping = ["--clips", tmp_path, "--state", tmp_path / "state", "--gap", "1m"]
    with car_arrives() as server, watching(f"porch=http://{server.host}/", "-", *BRISK, *keeping) as process:
        assert json.loads(process.stdout.readline())["event"] == "start"
        process.send_signal(stop)
        assert process.wait(30) == status  # with stdin still open, and being read
        ended = json.loads(process.stdout.read())
        assert "Traceback" not in process.stderr.read()
    assert {frame.data for frame in dctbg.open(ended["clip"])} >= {street()[1][ended["start_frame"]]}
    assert dctbg.Detector.load(tmp_path / "state/porch.npz").background().width == 256


def test_failing_cameras_hold_up_no_other_and_show_no_password(tmp_path):
    with (
        car_arrives() as good,
        serving(lambda visit: visit.stay_silent()) as mute,
        serving(lambda visit: visit.respond(401, challenge("Basic"))) as locked,
        closed_port() as port,
    ):
        hosts = [mute.host, locked.host, f"127.0.0.1:{port}", good.host]
        urls = [f"http://admin:hunter2@{host}/?pwd=hunter2" for host in hosts]
        with watching(*urls, *BRISK, "--gap", "0.5", "--clips", tmp_path, "--post-roll", "0") as process:
            lines = [
                process.stdout.readline() for _ in range(2)
            ]  # the end comes although the camera is silent
            process.terminate()
            errors = process.communicate()[1]
    assert [event["event"] for event in events_in("".join(lines))] == ["start", "end"]
    assert process.returncode == 1 and "password is wrong" in errors and "refused; trying again" in errors
    assert "hunter2" not in f"{lines} {errors} {list(tmp_path.iterdir())}"


def test_from_a_toml_file_to_a_broker_whose_will_tells_of_a_crash(tmp_path):
    with Mosquitto(tmp_path) as broker, broker.listening() as heard, car_arrives() as server:
        (tmp_path / "cameras.toml").write_text(
            f'mqtt = "127.0.0.1:{broker.port}/home"\ngap = 0.5\ntimeout = 1\n'
            f'[cameras.porch]\nsource = "http://{server.host}/"'
        )
        with watching(tmp_path / "cameras.toml", *BRISK):
            wait_until(
                lambda: ("home/porch/motion", "ON") in heard and dict(heard)["home/porch/motion"] == "OFF"
            )
            assert ("home/porch/status", "online") in heard and dict(heard)["home/status/porch"] == "online"
        wait_until(lambda: dict(heard)["home/status/porch"] == "offline")


def test_a_scan_publishes_each_event_once(tmp_path):
    files = [record(tmp_path / name).name for name in ("a.mjpeg", "b#.mjpeg")]
    with Mosquitto(tmp_path) as broker, broker.listening() as heard:
        done = run("scan", *files, "--json", "--mqtt", f"127.0.0.1:{broker.port}", cwd=tmp_path)
        wait_until(lambda: len(heard) == 2)
    assert [json.loads(text) for _, text in heard] == events_in(done.stdout)
    assert all(re.fullmatch(r"dctbg/[\w-]+/event", topic) for topic, _ in heard)


def test_it_stops_when_nobody_reads(tmp_path):
    with watching("-", record(tmp_path / "a.mjpeg"), "--fps", FPS) as process:
        process.stdout.close()
        assert process.wait(30) == 141


def test_it_works_and_ends_although_its_output_is_stuck(tmp_path):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while os.write(writer, b"."):
            pass
    os.set_blocking(writer, True)
    brief = "import dctbg.cli, dctbg.watch.detached as d; d.PATIENCE = 0.5; dctbg.cli.main()"
    command = [sys.executable, "-c", brief, "watch", record(tmp_path / "a.mjpeg"), "--clips", tmp_path]
    with os.fdopen(reader), os.fdopen(writer, "w") as full:
        assert subprocess.run(command, stdout=full, stderr=full, timeout=60).returncode == 1
    assert len(list(tmp_path.glob("*.jpg"))) == 1


def test_it_fails_when_no_camera_is_left(tmp_path):
    done = run("watch", tmp_path / "missing.mjpeg")
    assert done.returncode == 1 and done.stderr.decode().splitlines() == [
        f"dctbg: {tmp_path}/missing.mjpeg: No such file or directory"
    ]
