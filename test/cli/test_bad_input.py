import contextlib
import sqlite3
from pathlib import Path

import pytest

from maps.samples import REAR_END, document, lanelet


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no such map file"),
        ("", "empty"),
        (document(lanelet(1))[:400], "not valid XML"),
        ("<osm/>", "For Lanelet2, end its name in .osm"),
        (document(), "no drivable route"),
        (document(lanelet(1, last=12)), "no drivable route"),
    ],
    ids=["missing", "empty", "cut", "foreign", "no lane", "short lane"],
)
def test_a_bad_map_is_refused_and_leaves_no_folder(evita, text, cause):
    if text is not None:
        Path("road.xml").write_text(text)
    evita("campaign road.xml --out new --json").assert_refused("road.xml", cause)
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("campaign --set max_vehicle=3", ["unknown key max_vehicle ", "mean max_vehicles?"]),
        ("campaign --set max_vehicles=900", ["max_vehicles", "less than or equal to 64"]),
        ("campaign --set max_vehicles=1", ["min_vehicles (2) must not exceed max_vehicles (1)"]),
        ("campaign --set max_speed=nan", ["max_speed", "finite"]),
        ("campaign --set max_speed=", ["max_speed has no value"]),
        ("campaign --set max_speed", ["KEY=VALUE"]),
        ("campaign --scenarios 0", ["scenarios"]),
        ("campaign --workers 0", ["workers"]),
        ("campaign --planner apolo", ["planner", "reference"]),
        ("campaign --config absent.yaml", ["absent.yaml"]),
        ("campaign --config crash.yaml", ["crash.yaml", "unknown key map"]),
        ("campaign --out crash.yaml/below --workers 1", ["crash.yaml/below", "cannot be written"]),
        ("campaign .", ["is a folder"]),
        ("simulate absent.xml", ["absent.xml"]),
        ("simulate crash.txt", ["crash.txt", ".yaml"]),
        ("simulate crash.yaml --set max_vehicles=3", ["max_vehicles", "of a campaign"]),
        ("simulate crash.yaml --picture run", ["--picture run", ".png"]),
        ("simulate crash.yaml --picture absent/run.png", ["no folder absent"]),
        ("show absent", ["absent: no such folder"]),
        ("replay crash.yaml 1", ["crash.yaml is a file"]),
        ("show .", ["not a campaign folder"]),
        ("campaign crash.yaml", ["not a map", "evita simulate"]),
        ("campaign town --set region=0,0,5", ["region 0,0,5", "too little road"]),
        ("simulate crash.yaml --set green_steps=20", ["green_steps", "`lights:`"]),
    ],
)
def test_a_bad_argument_is_named(evita, line, words):
    evita(line).assert_refused(*words)
    assert not Path("campaigns").exists()


def test_a_vehicle_with_no_route_is_named(evita):
    Path("back.yaml").write_text(REAR_END.replace("{lane: 22, s: 90}}", "{lane: 2, s: 1}}"))
    evita("simulate back.yaml").assert_refused("back.yaml", "vehicle 7 has no route", "direction")


def test_a_route_that_lacks_only_room_says_so(evita):
    Path("a.yaml").write_text(REAR_END.replace("{lane: 22, s: 90}}", "{lane: 1, s: 15}}"))
    evita("simulate a.yaml").assert_refused("vehicle 7 has no route", "lane_change_room")


@pytest.mark.parametrize("command", ["campaign", "map", "simulate"])
def test_a_record_is_sent_to_analyze(evita, command):
    Path("a.record.00000").write_bytes(bytes(range(64)))
    evita(f"{command} a.record.00000").assert_refused("evita analyze")


def test_an_existing_folder_is_never_overwritten(evita, night):
    before = contents("night")
    for line in ("campaign --out night", "simulate crash.yaml --out night"):
        evita(line).assert_refused("night already exists")
    evita("campaign --out crash.yaml").assert_refused("crash.yaml already exists")
    assert contents("night") == before


def test_what_a_folder_lacks_is_named(evita, night):
    evita("replay night 5").assert_refused("no scenario 5")
    evita("export night --to x --format pdf").assert_refused("pdf", "commonroad, yaml")
    evita("export night --to crash.yaml").assert_refused("crash.yaml", "cannot be written")
    Path("night/map.xml").unlink()
    evita("replay night 1").assert_refused("night/map.xml")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version = 99", "needs a newer evita_ros"),
        ("UPDATE scenarios SET record = x'00'", "damaged"),
        ("UPDATE campaign SET value = '{}' WHERE key = 'summary'", "damaged"),
        ("DROP TABLE campaign", "damaged"),
    ],
)
def test_a_store_that_cannot_be_used_is_named(evita, night, change, cause):
    with contextlib.closing(sqlite3.connect("night/campaign.sqlite")) as database:
        database.executescript(change)
    evita("replay night 1").assert_refused("night", cause)
