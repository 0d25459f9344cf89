import numpy as np
import pytest
from PIL import Image
from scripted import WALKER, during, play, timed_frames

LEFT, RIGHT = "0,0,0.5,0,0.5,1,0,1", "0.5,0,1,0,1,1,0.5,1"


def events(box, **options):
    return play(during((0, 1), box=box), timed_frames(1), **options).events


def test_events_name_the_zones_they_touch():
    zones = [f"door={LEFT}", f"lawn={RIGHT}"]
    assert events(WALKER, zones=zones)[0].zones == ("door",)
    assert events((144, 80, 32, 64), zones=zones)[0].zones == ("door", "lawn")
    assert not events(WALKER, zones=zones[1:])


def test_the_box_is_cut_to_the_watched_part():
    assert events((144, 80, 32, 64), zones=[RIGHT])[0].box == (160, 80, 16, 64)
    assert events((144, 80, 32, 64), exclude=[RIGHT])[0].box == (144, 80, 16, 64)


def test_a_slanted_edge_is_followed():
    triangle = ["0,0,1,0,0,1"]
    assert events((120, 80, 16, 16), zones=triangle)
    assert not events((176, 128, 16, 16), zones=triangle)


def test_exclusion_wins_over_a_zone():
    assert not events(WALKER, zones=[LEFT], exclude=["0,0.2,1,0.2,1,0.8,0,0.8"])


def test_a_zone_with_nothing_left_to_watch_is_reported(caplog):
    events(WALKER, zones=[f"door={LEFT}", f"lawn={RIGHT}"], exclude=[LEFT])
    assert "'door' is wholly excluded" in caplog.text and "lawn" not in caplog.text


def test_a_smaller_zone_does_not_raise_sensitivity():
    small = ["0.25,0.3,0.32,0.3,0.32,0.42,0.25,0.42"]
    assert not events((80, 80, 16, 16), zones=small, min_size="0.5%")
    assert not events(WALKER, zones=small, min_size="1%")
    assert events(WALKER, zones=small, min_size="0.1%")


def test_a_zone_thinner_than_a_block_still_sees():
    assert events(WALKER, zones=["wire=0.285,0,0.287,0,0.287,1,0.285,1"])[0].zones == ("wire",)


def test_zones_follow_the_size_of_the_frame():
    heard = play(
        during((0, 2), box=(200, 80, 32, 64)),
        timed_frames(2),
        zones=[LEFT],
        size_at=lambda frame: (320, 240) if frame.time < 1 else (982, 737),
    )
    assert heard.spans == [(10, 19)]


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_a_mask_of_any_size_and_mode_watches_where_it_is_white(tmp_path, mode):
    left = Image.fromarray(np.uint8([[255] * 25 + [0] * 25] * 30))
    mask = Image.merge("RGBA", [Image.new("L", left.size, 255)] * 3 + [left]) if mode == "RGBA" else left
    mask.convert(mode).save(tmp_path / "mask.png")
    assert events(WALKER, mask=tmp_path / "mask.png")
    assert not events((200, 80, 32, 64), mask=tmp_path / "mask.png")


def test_a_mask_that_hides_everything_is_refused(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "mask.png")
    with pytest.raises(ValueError, match="no white part"):
        events(WALKER, mask=tmp_path / "mask.png")
