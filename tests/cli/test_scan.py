import csv
from pathlib import Path

import pytest
from scanning import FPS, LENGTH, events_in, record, street, true_span
from small_frames import noise_jpeg

from dctbg.bench.scene import Scene


def spans(done):
    return [(event["start_frame"], event["end_frame"]) for event in events_in(done.out)]


@pytest.mark.parametrize("arrival", [2, -0.6], ids=["later", "from the first frame"])
def test_a_passing_car_is_one_event(dctbg_here, tmp_path, arrival):
    done = dctbg_here("scan", record(tmp_path / "a.mjpeg", arrival=arrival), "--fps", FPS, "--json")
    assert spans(done) == [pytest.approx(true_span(arrival=arrival), abs=3)]
    assert done.status == 0
    assert done.err.startswith(f"1 event; {LENGTH} frames read, 0 damaged, ") and done.err.count("\n") == 1


def test_an_empty_street_has_none(dctbg_here, tmp_path):
    done = dctbg_here("scan", record(tmp_path / "a.mjpeg", vehicles=0), "--csv", "out.csv")
    assert (done.status, done.out) == (0, "")
    assert Path("out.csv").read_text().count("\n") == 1


def test_a_hook_finds_the_clip_complete_and_a_second_scan_passes_it_over(dctbg_here, tmp_path):
    record(tmp_path / "a.mjpeg")
    hook = """sh -c 'cp "$DCTBG_CLIP" copy'"""
    (event,) = events_in(dctbg_here("scan", ".", "--json", "--clips", "clips", "--on-event", hook).out)
    assert Path("copy").read_bytes() == Path(event["clip"]).read_bytes()
    assert len(spans(dctbg_here("scan", ".", "--json", "--clips", "clips"))) == 1


@pytest.mark.parametrize("clips", ["month", "month/../month/clips"])
@pytest.mark.parametrize("as_frames", [False, True])
def test_clips_inside_an_archive_neither_hide_its_recordings_nor_join_them(dctbg_here, clips, as_frames):
    names = ["month/door/1", "month/yard"] if as_frames else ["month/door/1.mjpeg", "month/yard.mjpeg"]
    for path in map(Path, names):
        if as_frames:
            path.mkdir(parents=True)
            for index, jpeg in enumerate(street()[1]):
                (path / f"{index}.jpg").write_bytes(jpeg)
        else:
            record(path)
    for _ in range(2):
        done = dctbg_here("scan", "month", "--json", "--clips", clips)
        assert [event["source"] for event in events_in(done.out)] == names


def test_table_and_csv_tell_the_same(dctbg_here, tmp_path):
    done = dctbg_here("scan", record(tmp_path / "a.mjpeg"), "--csv", "out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert f" {row['start_frame']}-{row['end_frame']} " in done.out.splitlines()[1]


def test_zones(dctbg_here, tmp_path):
    zones = ["--zone", "road=0,0.5,1,0.5,1,0.9,0,0.9", "--zone", "sky=0,0,1,0,1,0.2,0,0.2"]
    done = dctbg_here("scan", record(tmp_path / "a.mjpeg"), "--json", *zones)
    assert [event["zones"] for event in events_in(done.out)] == [["road"]]
    assert not dctbg_here("scan", "a.mjpeg", *zones[2:]).out


def test_a_folder_of_frames_is_one_recording(dctbg_here, tmp_path):
    for index, jpeg in enumerate(street()[1]):
        Path(f"frame{index}.jpg").write_bytes(jpeg)
    assert spans(dctbg_here("scan", ".", "--json", "--fps", FPS)) == [pytest.approx(true_span(), abs=3)]


def test_damage_is_reported_once(dctbg_here):
    frames = [jpeg[: len(jpeg) // 2] if index % 8 == 7 else jpeg for index, jpeg in enumerate(street()[1])]
    Path("a.mjpeg").write_bytes(b"".join(frames))
    done = dctbg_here("scan", "a.mjpeg", "--json", "--fps", FPS)
    assert spans(done) == [pytest.approx(true_span(), abs=3)]
    notice, totals = done.err.splitlines()
    assert "10 damaged of 80 frames, first frame 7" in notice and "10 damaged" in totals


def test_a_file_without_one_whole_frame_is_an_error(dctbg_here):
    Path("a.mjpeg").write_bytes(b"".join(jpeg[:1000] for jpeg in street()[1]))
    done = dctbg_here("scan", "a.mjpeg")
    assert done.status == 1 and "no frame can be read" in done.err


def test_an_archive_is_walked_in_order_past_a_bad_file(dctbg_here, tmp_path):
    names = ["month/door/2.mjpeg", "month/door/10.mjpeg", "month/yard/1/1.MJPG"]
    for name in names:
        record(tmp_path / name)
    Path("month/door/3.avi").write_text("not a video")
    done = dctbg_here("scan", "month", "--json", "--clips", "clips")
    events = events_in(done.out)
    assert [event["source"] for event in events] == names
    assert Path(events[0]["clip"]).name == "month_door_2_00h00m00s.mkv"
    assert done.status == 1
    assert "month/door/3.avi" in done.err and "3 events in 3 of 4 recordings" in done.err


def test_frames_that_change_size_make_no_event(dctbg_here):
    small = Scene(160, 120, vehicles=0, walkers=0, clouds=0)
    Path("a.mjpeg").write_bytes(b"".join([small.jpeg(0), small.jpeg(1), *street(vehicles=0)[1] * 10]))
    done = dctbg_here("scan", "a.mjpeg")
    assert (done.status, done.out) == (0, "")


def test_a_camera_that_tears_its_first_frame_and_sends_one_of_another_size(dctbg_here):
    still = noise_jpeg(0)
    Path("a.mjpeg").write_bytes(still[:900] + noise_jpeg(0, (32, 24)) + still * 200)
    done = dctbg_here("scan", "a.mjpeg")
    assert done.status == 0 and "0 events; 202 frames read, 1 damaged" in done.err


def test_a_recording_too_short_and_large_to_pay_for_an_opening_background(dctbg_here):
    Path("a.mjpeg").write_bytes(noise_jpeg(0, (1280, 1024), quality=5) * 2)
    assert dctbg_here("scan", "a.mjpeg").err.startswith("0 events; 2 frames read")


def test_pictures_that_the_shell_has_listed_are_not_scanned_one_by_one(dctbg_here):
    for index, jpeg in enumerate(street()[1][:3]):
        Path(f"{index}.jpg").write_bytes(jpeg)
    done = dctbg_here("scan", "0.jpg", "1.jpg", "2.jpg")
    assert done.status == 2 and "in quotes" in done.err


@pytest.mark.parametrize("picture", ["empty.jpg", "empty.png"])
def test_what_background_writes_serves_as_the_background(dctbg_here, tmp_path, picture):
    assert dctbg_here("background", record(tmp_path / "a.mjpeg"), "-o", picture).status == 0
    record(tmp_path / "b.mjpeg", arrival=-0.6)
    done = dctbg_here("scan", "b.mjpeg", "--background", picture, "--fps", FPS, "--json")
    assert spans(done) == [pytest.approx(true_span(arrival=-0.6), abs=3)]
