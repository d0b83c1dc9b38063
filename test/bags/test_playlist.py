"""What the player is given to publish."""

from dataclasses import replace
from pathlib import Path

import pytest

from apollo.builders import write_record
from bags.rewriting import messages_in, write
from evita_ros.analysis.monitor import analyse
from evita_ros.errors import InputError
from evita_ros.logs.playlist import playlist
from evita_ros.logs.settings import load_log_settings
from evita_ros.results.store import open_store
from logs.recording import cruising


def pieces(source, settings=None, **options):
    return list(playlist([Path(source)], load_log_settings(None, settings or {}), **options))


def unnamed(outcome):
    """A bag does not say which planner drove."""
    return replace(outcome, drives=tuple(replace(each, planner="") for each in outcome.drives))


def outcome_of(piece):
    return unnamed(analyse(piece.map_file.road(), piece.trace, piece.thresholds))


@pytest.mark.slow
def test_a_campaign_and_its_bags_play_what_it_found(evita, bags):
    with open_store(Path("night")) as store:
        stored = {one.id: one.outcome for one in store.records(only_findings=False)}
    write("all", messages_in(*(f"bags/{number}" for number in stored)))
    stored = {number: unnamed(outcome) for number, outcome in stored.items()}
    for source in ("bags", "all"):
        assert {piece.number: outcome_of(piece) for piece in pieces(source)} == stored
    assert {piece.number: outcome_of(piece) for piece in pieces("night")} == {
        number: outcome for number, outcome in stored.items() if outcome.findings
    }
    for source in ("night", "bags", "all"):
        (piece,) = pieces(source, scenario=3)
        assert (piece.number, outcome_of(piece), piece.notes) == (3, stored[3], ())
        with pytest.raises(InputError, match="has no scenario 9"):
            pieces(source, scenario=9)


@pytest.mark.slow
def test_the_start_counts_seconds_of_driving_through_the_scenarios(evita, bags):
    lengths = [len(piece.trace.frames) for piece in pieces("bags")]
    second, third, _ = pieces("bags", start=(lengths[0] + 12) / 10)
    assert (second.number, second.trace.frames[0].step, third.trace.frames[0].step) == (2, 12, 0)
    with pytest.raises(InputError, match=f"only {sum(lengths) / 10:.1f} s"):
        pieces("bags", start=1000)


@pytest.mark.slow
def test_numbers_rise_also_when_two_runs_are_in_one_bag(evita, bags):
    write("twice", messages_in("bags/2", "bags/1"))
    first, second = pieces("twice")
    assert (first.number, second.number) == (2, 3)
    assert second.notes == ("scenario 1 of another run is played as 3",)


def test_a_scenario_file_is_driven_and_given_thresholds_hold(evita):
    (piece,) = pieces("crash.yaml", {"harsh_braking": 2})
    assert [finding.kind for finding in outcome_of(piece).findings] == ["collision"]
    assert (piece.thresholds.harsh_braking, piece.thresholds.cause_source) == (2, "ground_truth")


def test_a_record_is_played_with_apollos_thresholds(tmp_path):
    write_record(tmp_path / "car.record", cruising(2))
    (piece,) = pieces(tmp_path / "car.record", start=0.5)
    assert [frame.step for frame in piece.trace.frames] == list(range(5, 21))
    assert (piece.map_file, piece.thresholds.cause_source) == (None, "changed_decisions")
    with pytest.raises(InputError, match="no such map file"):
        pieces(tmp_path / "car.record", road="nowhere")


@pytest.mark.slow
def test_a_map_of_another_place_is_refused_for_every_source(evita, bags, real_data):
    for source in ("night", "bags", "crash.yaml"):
        with pytest.raises(InputError, match="was not driven on this map"):
            pieces(source, road=str(real_data / "apollo/maps/borregas_ave"))
    assert pieces("bags", road="merge")
