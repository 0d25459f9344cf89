import pytest
from scripted import DAMAGED, WALKER, during, pipeline_for, play, timed_frames

from dctbg import Frame


@pytest.mark.parametrize("fps", [2, 5, 10, 25, 30])
def test_events_are_alike_at_every_rate(fps):
    heard = play(during((0, 1), (2, 4), (8, 8.1), (12, 14)), timed_frames(20, fps))
    times = [time for event in heard.events for time in (event.start, event.end)]
    assert times == pytest.approx([0, 4, 12, 14], abs=1.01 / fps)
    assert [event.number for event in heard.events] == [1, 2]


def test_an_event_is_announced_once_it_has_lasted_and_ends_after_the_gap():
    pipeline, heard = pipeline_for(during((1, 2)), min_duration="0.3s", gap="1s")
    changes = {}
    for frame in timed_frames(5):
        pipeline.feed(frame)
        changes.setdefault(len(heard.order), frame.index)
    assert changes == {0: 0, 1: 13, 2: 30}
    assert (heard.starts[0].start_frame, heard.starts[0].end_frame) == (10, 13)
    assert heard.spans == [(10, 19)]


def test_scattered_specks_do_not_add_up():
    assert not play(lambda frame: [WALKER] * (frame.index % 25 == 0), timed_frames(60, 25)).events


def test_flickering_detections_count():
    assert play(lambda frame: [WALKER] * (frame.index % 2), timed_frames(2, 25)).spans == [(1, 49)]


def test_one_frame_is_enough_with_no_minimum_duration():
    assert play(during((1, 1.05)), timed_frames(2), min_duration=0).spans == [(10, 10)]


def test_minimum_size_is_a_share_of_the_frame():
    script, frames = during((0, 1), box=(0, 0, 16, 16)), timed_frames(1)
    assert play(script, frames, size_at=lambda frame: (768, 576)).events
    assert not play(script, frames, size_at=lambda frame: (3840, 2160)).events
    assert not play(script, frames, min_size="1%").events


def test_the_box_encloses_all_motion_and_the_best_frame_has_the_most():
    def script(frame):
        return [(8 * frame.index, 40, 16, 16)] + [(8, 8, 8, 8)] * (frame.index == 3)

    (event,) = play(script, timed_frames(1)).events
    assert event.box == (0, 8, 88, 48)
    assert (event.best.index, event.best_boxes) == (3, ((24, 40, 16, 16), (8, 8, 8, 8)))


def test_motion_is_seen_through_mostly_damaged_frames():
    pipeline, heard = pipeline_for(lambda frame: DAMAGED if frame.index % 8 else during((2, 4))(frame))
    for frame in timed_frames(8):
        pipeline.feed(frame)
    assert heard.spans == [(24, 32)]
    assert (pipeline.frames, pipeline.damaged, pipeline.first_damage) == (80, 70, "frame 1: torn")


def test_a_silent_camera_ends_its_event():
    pipeline, heard = pipeline_for(during((0, 9)), live=True)
    for frame in timed_frames(1):
        pipeline.feed(frame)
    pipeline.idle(1)
    assert heard.order == ["start"]
    pipeline.idle(3)
    assert heard.order == ["start", "end"]
    assert heard.events[0].time.tzinfo is not None


def test_a_jump_in_time_separates_events():
    frames = [Frame(b"", index, index / 10 + 3600 * (index >= 10)) for index in range(20)]
    assert play(lambda frame: [WALKER], frames).spans == [(0, 9), (10, 19)]


def test_a_time_lapse_is_not_all_gaps():
    assert play(during((50, 100)), timed_frames(200, 0.1)).spans == [(5, 9)]


def test_long_events_are_split_without_losing_a_frame():
    heard = play(during((0, 25)), timed_frames(30), max_duration="10s")
    assert heard.spans == [(0, 99), (100, 199), (200, 249)]
    assert [event.split for event in heard.events] == [True, True, False]


def test_a_change_of_size_ends_the_event():
    heard = play(during((0, 2)), timed_frames(2), size_at=lambda frame: (320, 240 + 8 * (frame.time >= 1)))
    assert heard.spans == [(0, 9), (10, 19)]
