from dataclasses import fields
from pathlib import Path

import pytest

from dctbg.events.settings import SettingError, Settings, Zone, parse_duration


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("1.5s", 1.5),
        ("2m", 120),
        ("500ms", 0.5),
        ("1h30m", 5400),
        (" 2 S", 2),
        ("3", 3),
        (0.25, 0.25),
        (0, 0),
    ],
)
def test_durations(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize(
    "written",
    [
        "door=0.1,0.2,0.3,0.4,0.5,0.9",
        ["door = 0.1, 0.2  0.3,0.4 0.5,0.9"],
        {"door": "0.1,0.2,0.3,0.4,0.5,0.9"},
        {"door": [0.1, 0.2, 0.3, 0.4, 0.5, 0.9]},
        {"door": [[0.1, 0.2], [0.3, 0.4], [0.5, 0.9]]},
    ],
)
def test_every_way_to_write_a_zone(written):
    assert Settings().updated({"zones": written}).zones == (
        Zone("door", ((0.1, 0.2), (0.3, 0.4), (0.5, 0.9))),
    )


@pytest.mark.parametrize(
    ("key", "written", "cause"),
    [
        *(("gap", bad, "duration") for bad in ("-1s", "1,5s", "2 weeks", "", "nan", "inf", True, "1m30")),
        ("min_size", "0.5", "percentage"),
        ("min_size", "101%", "percentage"),
        ("fps", 0, "positive"),
        ("sensitivity", 50, "0 to 1"),
        ("max_duration", 0, "shorter"),
        ("zones", "0,0,640,0,640,480", "divide pixels"),
        ("exclude", "0,0,1,1", "three or more corners"),
        ("cues", "every", "neither"),
        ("clips", 3, "not a path"),
        ("gaps", 3, "no such setting"),
    ],
)
def test_a_bad_value_names_its_key_and_cause(key, written, cause):
    with pytest.raises(SettingError, match=f"^{key}: .*{cause}"):
        Settings().updated({key: written})


def test_every_setting_checks_its_value():
    for field in fields(Settings):
        with pytest.raises(SettingError, match=r"^(?!.*no such setting)"):
            Settings().updated({field.name: None})


def test_paths_start_from_the_folder_given(tmp_path):
    settings = Settings().updated({"clips": "clips", "mask": "~/mask.png"}, tmp_path)
    assert (settings.clips, settings.mask) == (tmp_path / "clips", Path.home() / "mask.png")
