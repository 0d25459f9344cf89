import csv
import io
import json
import threading

import pytest

from dctbg.events.event import Event
from dctbg.events.outputs import Csv, JsonLines, Table
from dctbg.events.worker import Worker


def written(kind, source="porch", zones=("door", "lawn"), **options):
    file = io.StringIO(newline="")
    output, event = (
        kind(file, **options),
        Event(source, 1, 10, 30, 61, 63.5, (320, 240), (8, 16, 24, 32), zones),
    )
    output.started(event)
    output.ended(event)
    return file.getvalue()


def test_json_has_a_line_for_each_event_and_live_one_for_its_start_too():
    fields = json.loads(written(JsonLines))
    expected = {"source": "porch", "start_frame": 10, "end_frame": 30, "start": 61, "end": 63.5}
    assert fields.items() >= (expected | {"box": [8, 16, 24, 32], "zones": ["door", "lawn"]}).items()
    assert [json.loads(line)["event"] for line in written(JsonLines, live=True).splitlines()] == [
        "start",
        "end",
    ]


def test_csv_has_the_fields_of_json():
    (row,) = csv.DictReader(io.StringIO(written(Csv, source='a, "b".avi')))
    assert row.keys() == json.loads(written(JsonLines)).keys() - {"box"} | {"x", "y", "width", "height"}
    assert (row["source"], row["height"], row["zones"], row["clip"]) == ('a, "b".avi', "32", "door|lawn", "")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_names_are_never_formulas(name):
    (row,) = csv.DictReader(io.StringIO(written(Csv, source=name, zones=(name,))))
    assert row["source"] == row["zones"] == f"'{name}"


def test_the_table_spells_out_what_a_terminal_would_obey():
    _, row = written(Table, source="a\x1b[2J\n\udcff.avi").splitlines()
    assert row.split()[:6] == ["0:01:01.0", "2.5", "s", "10-30", "24x32+8+16", r"a\x1b[2J\n\udcff.avi"]


def test_a_worker_refuses_jobs_past_its_capacity_and_outlives_a_failure(caplog):
    done, gate = [], threading.Event()
    worker = Worker("disk", capacity=3)
    assert worker.submit(gate.wait) and worker.submit(lambda: 1 / 0) and worker.submit(lambda: done.append(1))
    assert not worker.submit(lambda: done.append(2))
    gate.set()
    worker.close()
    assert done == [1]
    assert caplog.messages == ["disk: division by zero"]
