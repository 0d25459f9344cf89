import os
import signal
from functools import partial

import pytest
from scanning import DeadlyJob, events_in, record, run, start, wait_until

from dctbg.events.settings import Settings
from dctbg.scan.archive import Job, scan_archive
from dctbg.scan.executors import dask_cluster, local_processes


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for number, arrival in enumerate([2, -0.6, 2, 2]):
        record(folder / "month" / f"{number}.mjpeg", repeats=3 if number == 0 else 1, arrival=arrival)
    with (folder / "month/2.mjpeg").open("ab") as file:
        file.write((folder / "month/3.mjpeg").read_bytes()[:1000])
    (folder / "month/1.avi").write_text("not a video")
    return folder


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 2}
    with distributed.LocalCluster(**options) as running:
        yield running.scheduler_address


@pytest.fixture(params=["processes", "dask"])
def way(request):
    """The options that choose an executor, and the executor itself."""
    if request.param == "processes":
        return ["-j", 2], partial(local_processes, 2)
    address = request.getfixturevalue("cluster")
    return ["--scheduler", address], partial(dask_cluster, address)


def test_results_are_identical_however_the_files_are_scanned(archive, way):
    def scan(*options):
        done = run("scan", "month", "--json", "--report", "out.html", "--force", *options, cwd=archive)
        notices = done.stderr.replace(os.fsencode(f"{archive}/"), b"").splitlines()[:-1]
        return (
            done.returncode,
            done.stdout,
            notices,
            (archive / "out.html").read_text().replace(f"{archive}/", ""),
        )

    status, out, notices, _ = alone = scan()
    assert (status, len(events_in(out)), len(notices)) == (1, 6, 2)
    assert scan(*way[0]) == alone


def test_a_killed_worker_changes_nothing(archive, way, tmp_path):
    jobs = [Job(str(path), Settings()) for path in sorted(archive.glob("month/*.mjpeg"))]
    expected, scanned = [job.run() for job in jobs], []
    jobs[1] = DeadlyJob(jobs[1].source, Settings(), marker=tmp_path / "killed")
    scan_archive(jobs, way[1], scanned.append)
    assert (tmp_path / "killed").exists()
    assert scanned == expected


def test_a_recording_that_always_kills_its_worker_does_not_stop_the_rest(archive):
    source, scanned = str(archive / "month/3.mjpeg"), []
    jobs = [kind(source, Settings()) for kind in (Job, DeadlyJob, Job)]
    scan_archive(jobs, partial(local_processes, 2), scanned.append)
    assert [findings.complete for findings in scanned] == [True, False, True]
    assert "died" in scanned[1].error


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_what_it_had(archive, tmp_path, stop):
    endless, short = tmp_path / "endless.mjpeg", archive / "month/3.mjpeg"
    os.mkfifo(endless)
    outputs = ["--json", "--report", tmp_path / "out.html", "--clips", tmp_path / "clips"]
    with start("scan", endless, short, "-j", 2, *outputs, start_new_session=True) as scan:
        with endless.open("wb", buffering=0) as pipe, pytest.raises(BrokenPipeError):
            pipe.write(short.read_bytes() * 2)
            wait_until(lambda: len(list(tmp_path.glob("clips/*.jpg"))) >= 2)
            wait_until(lambda: list(tmp_path.glob("clips/*month_3*.jpg")))
            os.killpg(scan.pid, stop)
            while True:
                pipe.write(short.read_bytes())
        out, err = scan.communicate(timeout=60)
    assert scan.returncode == 128 + stop and b"Traceback" not in err
    assert list(dict.fromkeys(event["source"] for event in events_in(out))) == [str(endless), str(short)]
    assert "endless.mjpeg: interrupted after" in (tmp_path / "out.html").read_text()
