"""What all commands share: start-up, mistakes, signals and the rule on overwriting."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from scanning import COMMAND, FPS, events_in, record, start, street, wait_until


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dctbg", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "scan" in done.stdout and "click" in imported
    assert not imported & {"numpy", "av", "PIL", "requests", "tqdm"}


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("scna", 2, "No such command"),
        ("scan", 2, "Missing argument"),
        ("scan a.mjpeg --gap soon", 2, "--gap"),
        ("scan a.mjpeg --json --csv -", 2, "share stdout"),
        ("scan a.mjpeg --csv out --report out", 2, "same file"),
        ("scan a.mjpeg - -j 2", 2, "stdin"),
        ("scan missing.avi", 1, "missing.avi: No such file"),
        ("scan missing.avi --csv notes.txt --report out.html --force", 1, "No such file"),
        ("scan a.mjpeg --csv out.csv --on-event no-such-program", 1, "no-such-program"),
        ("scan notes.txt", 1, "no JPEG frames"),
        ("scan a.mjpeg --csv nowhere/out.csv", 1, "no such folder"),
        ("scan a.mjpeg --report notes.txt", 1, "--force"),
        ("scan a.mjpeg --csv a.mjpeg --force", 1, "also an input"),
        ("scan . --report link --force", 1, "also an input"),
        ("scan a.mjpeg --clips notes.txt", 1, "notes.txt"),
        ("scan a.mjpeg --mask notes.txt", 1, "not a picture"),
        ("scan a.mjpeg --background notes.txt", 1, "notes.txt"),
        ("segment a.mjpeg -o notes.txt", 1, "not a folder"),
        ("segment a.mjpeg -o mask.png", 2, "takes a folder"),
        ("segment missing.avi -o masks", 1, "No such file"),
    ],
)
def test_a_mistake_gives_one_line_and_touches_nothing(dctbg_here, tmp_path, arguments, status, cause):
    os.link(record(tmp_path / "a.mjpeg"), "link")
    Path("notes.txt").write_text("not a video")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = dctbg_here(*arguments.split())
    (line,) = done.err.splitlines()
    assert (done.status, done.out) == (status, "")
    assert line.startswith("dctbg: ") and cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_closed_pipe(tmp_path):
    with start("scan", record(tmp_path / "a.mjpeg")) as scan:
        scan.stdout.close()
        assert scan.stderr.read() == b"dctbg: the output pipe was closed\n"
    assert scan.returncode == 141


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_scan_that_is_stopped_in_an_event_leaves_a_clip_that_plays(tmp_path, stop):
    av = pytest.importorskip("av")
    frames = street()[1][:40]
    with start("scan", "-", "--json", "--fps", FPS, "--clips", tmp_path) as scan:
        scan.stdin.write(b"".join(frames))
        scan.stdin.flush()
        wait_until(lambda: sum(clip.stat().st_size for clip in tmp_path.iterdir()) > 30 * len(frames[0]))
        scan.send_signal(stop)
        out, err = scan.stdout.read(), scan.stderr.read()
    with av.open(*tmp_path.glob("*.mkv")) as clip:
        assert len(list(clip.decode())) > 25
    if stop != signal.SIGKILL:
        assert scan.returncode == 128 + stop
        assert err in (b"dctbg: interrupted\n", b"dctbg: terminated\n")
        assert [Path(event["snapshot"]).exists() for event in events_in(out)] == [True]


def test_the_progress_bar_shows_on_a_terminal(tmp_path):
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([*COMMAND, "scan", record(tmp_path / "a.mjpeg")], stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    assert b"scanning   0%|" in shown


@pytest.mark.parametrize("words", [[], ["info", "a"], ["scan", "a", "--gap"], ["watch", "-c"]])
def test_a_misplaced_url_is_shown_without_its_password(dctbg_here, words):
    done = dctbg_here(*words, "http://admin:hunter2@cam/video")
    assert done.status and "cam/video" in done.err and "hunter2" not in done.err
