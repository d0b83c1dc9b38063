"""Records that were paused, or whose clock was set, and what else a folder of logs may hold."""

import pytest

from apollo.builders import pose, write_record
from apollo_bridge import read_drive, read_drives
from evita_ros.logs.batch import analyse_logs
from evita_ros.logs.settings import load_log_settings
from logs.recording import crashing, cruising, times


def analysed(*paths):
    return analyse_logs(paths, None, load_log_settings(None, {}), workers=1)


@pytest.mark.parametrize("later", [660, -660, 3 * 86_400])
def test_the_shorter_stretch_beyond_a_pause_is_judged_too(tmp_path, later):
    summary = analysed(write_record(tmp_path / "r", cruising(5) + crashing(start=later)))
    (finding,) = summary.findings
    assert (finding["kind"], finding["seconds"]) == ("collision", 1.1)
    assert finding["scenario"] == (2 if later > 0 else 1)
    assert sorted(drive["duration"] for drive in summary.drives) == [2, 5]
    assert summary.valid_scenarios == summary.total_scenarios == 2


def test_a_stretch_with_no_perception_is_not_called_free_of_collisions(tmp_path):
    blind = [pose(700 + t, (10 * t, 0), speed=10) for t in times(0, 2)]
    first, second = analysed(write_record(tmp_path / "r", cruising(2) + blind)).drives
    assert "collision" not in first["not_judged"]
    assert second["not_judged"]["collision"] == "needs /apollo/perception/obstacles"


def test_one_vehicle_may_pause_while_another_records(tmp_path):
    paused = write_record(tmp_path / "a", cruising(2) + crashing(start=700))
    steady = [pose(t + start, (0, 50)) for start in (0, 350, 700) for t in times(0, 2)]
    summary = analysed(paused, write_record(tmp_path / "b", steady))
    assert [(row["scenario"], row["seconds"]) for row in summary.findings] == [(1, 701.1)]


def test_one_drive_spans_its_pauses_or_says_what_does_not_fit(tmp_path):
    paused = write_record(tmp_path / "a", cruising(5) + crashing(start=660))
    assert read_drive(paused).recordings[0].pose_steps == (range(51), range(6600, 6621))
    assert [drive.num_steps for drive in read_drives(paused)] == [51, 21]
    far = read_drive(write_record(tmp_path / "b", cruising(5) + crashing(start=3 * 86_400)))
    assert far.num_steps == 51
    assert any("left out 2.0 s of driving" in note for note in far.notes)


def test_a_cut_record_gets_a_warning_and_a_whole_one_none(tmp_path):
    record = write_record(tmp_path / "r", cruising(5))
    assert analysed(record).warnings == ()
    record.write_bytes(record.read_bytes()[: record.stat().st_size * 2 // 3])
    summary = analysed(record)
    assert any("is cut off" in warning for warning in summary.warnings)
    assert summary.unread_parts


def test_logs_that_cannot_be_read_as_they_are_get_a_warning(tmp_path):
    write_record(tmp_path / "a.record", cruising(1))
    for name in ("a.record.tar.gz", "b.record.gz", "c.bag", "notes.txt"):
        (tmp_path / name).write_text("x")
    bag, archive = analysed(tmp_path).warnings
    assert "c.bag: convert" in bag
    assert "b.record.gz: unpack" in archive
