import json
from pathlib import Path

import pytest

from evita_ros import Settings
from evita_ros.campaign.loop import run_search
from evita_ros.campaign.rejudge import rejudge
from evita_ros.core.road import LEFT, RIGHT
from evita_ros.errors import InputError
from evita_ros.maps.facts import map_facts
from evita_ros.maps.reading import read_map_file
from evita_ros.maps.side import side_of, with_side
from evita_ros.results.store import open_store
from evita_ros.results.writing import reopen_store
from evita_ros.run.single import simulate
from evita_ros.search.narrowing import odd_notes
from support import line, make_lane
from towns import BORREGAS, map_file, town

INPUTS = Path(__file__).parent / "inputs"


def east(number, y, length=100):
    return make_lane(number, line((0, y), (length, y)))


def west(number, y, length=100):
    return make_lane(number, line((length, y), (0, y)))


@pytest.mark.parametrize(
    ("lanes", "expected"),
    [
        ([east(1, 0), west(2, 3.5)], (RIGHT, "lanes")),
        ([east(1, 0), west(2, -3.5)], (LEFT, "lanes")),
        ([east(1, 3.5), east(2, 0), west(3, -15), west(4, -18.5)], (LEFT, "lanes")),
        ([west(3, 12), east(1, 0), west(2, -3.5)], (LEFT, "lanes")),
        ([east(1, 0), east(2, 3.5)], (RIGHT, "default")),
        ([east(1, 0), west(2, 0)], (RIGHT, "default")),
        ([east(1, 0, 2000), west(2, -6, 50)], (RIGHT, "default")),
        ([east(1, 0), west(2, 3.5), east(3, 100), west(4, 96.5)], (RIGHT, "default")),
    ],
    ids=["right", "left", "reservation", "service road", "one-way", "shared", "slip road", "both"],
)
def test_opposing_lanes_show_the_side(lanes, expected):
    assert side_of(None, lanes) == expected


def test_the_files_word_goes_before_the_lanes():
    assert side_of("left", [east(1, 0), west(2, 3.5)]) == (LEFT, "file")


@pytest.mark.parametrize(
    ("name", "side"), [("autoware/left_hand_lanelet2_map.osm", "left"), (BORREGAS, "right")]
)
def test_real_maps_show_their_side(real_data, name, side):
    assert map_facts(map_file(real_data / name), name)["traffic_side"] == side


def test_a_side_that_is_set_gives_one_map_for_all_who_ask():
    assert with_side(town(), None) is with_side(town(), "right") is town()
    left = with_side(town(), "left")
    assert (left.side, left.side_source) == (LEFT, "setting")
    assert with_side(town(), "left") is left


def arrivals(name, **settings):
    run, _ = simulate(INPUTS / name, settings, None)
    assert {drive.ending for drive in run.outcome.drives} == {"arrived"}
    return [drive.last_step for drive in run.outcome.drives]


def test_a_turn_across_oncoming_traffic_gives_way_on_either_side():
    assert read_map_file(INPUTS / "turn_left_hand.xodr").road.side == LEFT
    turning, straight = arrivals("turn_left_hand.yaml")
    assert [turning, straight] == arrivals("turn_right_hand.yaml")
    assert straight == 78
    assert arrivals("turn_left_hand.yaml", traffic_side="right")[1] > 120


@pytest.fixture
def campaign(tmp_path):
    settings = Settings(scenarios=1, max_steps=5)
    run_search(INPUTS / "turn_left_hand.xodr", settings, tmp_path / "c", workers=1)
    return tmp_path / "c"


def test_a_campaign_keeps_its_side_and_an_analysis_cannot_change_it(campaign):
    with open_store(campaign) as store:
        assert (store.settings.traffic_side, store.road.side) == ("left", LEFT)
        with pytest.raises(InputError, match="traffic_side"):
            rejudge(store, {"traffic_side": "right"}, None, 1, print)


def test_a_campaign_stored_without_a_side_was_driven_on_the_right(campaign):
    with reopen_store(campaign) as store:
        store.put(settings=json.dumps(store.settings.model_dump(exclude={"traffic_side"})))
    with open_store(campaign) as store:
        assert store.road.side == RIGHT


def test_an_odds_direction_of_travel_is_held_against_the_map():
    road = read_map_file(INPUTS / "turn_left_hand.xodr").road

    def fitted(side, **given):
        odd = f"odd {{ infrastructure {{ include direction_of_travel {side}_hand }} }}"
        return Settings(odd=odd, max_steps=100, **given).for_search(road)

    assert odd_notes(road, fitted("left")) == []
    assert fitted("right", traffic_side="right").traffic_side == "right"
    with pytest.raises(InputError, match="direction_of_travel"):
        fitted("right")


def test_an_analysis_cannot_choose_a_rule_for_red_lights_that_the_drivers_would_follow(campaign):
    with open_store(campaign) as store, pytest.raises(InputError, match="right_on_red"):
        rejudge(store, {"right_on_red": "unless_signed"}, None, 1, print)
