import errno
import json
import sys
from pathlib import Path

import pytest
from commonroad.common.file_reader import CommonRoadFileReader

from apollo import builders
from apollo.builders import car, lights, obstacles, pose, walker, write_record
from evita_ros.cli.main import main


@pytest.fixture
def convert(tmp_path, monkeypatch, capfd):
    """Runs the command in an empty folder. Gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evita", "convert", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write_run():
    """Two cars that see each other in the town. The first also glimpses a pedestrian."""
    times = [step / 10 for step in range(21)]
    for me, other in ((0, 1), (1, 0)):
        messages = [obstacles(0, walker(5, (9, 9)))] if me == 0 else []
        for time in times:
            places = [(10 * time - 60, -1.75), (10 * time - 60, -5.25)]
            messages += [
                pose(time, places[me], speed=10),
                obstacles(time, car(70 + other, places[other], speed=10)),
                lights(time, signal_west="RED" if time < 1 else "GREEN"),
            ]
        write_record(Path(f"car_{me}.00000"), messages)
    return ["car_0.00000", "car_1.00000"]


def test_a_map_gives_a_file_and_a_table_that_agree(convert):
    status, output, errors = convert("town", "--to", "new/town.xml")
    assert (status, errors) == (0, "")
    assert "54 lanes, 3 junctions, 4 lights, 4 stop signs, 1 yield sign, 9 crosswalks" in output
    assert "placeholder" in output
    assert sorted(path.name for path in Path("new").iterdir()) == ["town.ids.json", "town.xml"]

    table = json.loads(Path("new/town.ids.json").read_text())
    assert table["source_ids"] == {
        str(id_): [kind, apollo_id]
        for kind, ids in table["commonroad_ids"].items()
        for apollo_id, id_ in ids.items()
    }
    network = CommonRoadFileReader("new/town.xml").open()[0].lanelet_network
    lanelet = network.find_lanelet_by_id(table["commonroad_ids"]["lane"]["lights_west_in_2"])
    assert lanelet.center_vertices[-1].tolist() == [-14.75, -5.25]
    assert lanelet.traffic_lights == {table["commonroad_ids"]["light"]["signal_west"]}


def test_a_link_that_only_the_geometry_has_is_reported(convert, tmp_path):
    road = builders.MapBuilder()
    road.lane("a", [(0, 0), (10, 0)])
    road.lane("b", [(10, 0), (20, 0)])
    road.read(tmp_path)
    report = json.loads(convert(".", "--to", "folder.xml", "--json")[1])
    assert (report["undeclared_links"], report["drive"]) == ([["a", "b"]], None)
    assert "Apollo cannot use: a to b" in convert("base_map.bin", "--to", "file.xml")[1]


def test_several_records_are_one_run(convert):
    status, output, errors = convert(*write_run(), "--map", "town", "--to", "run.xml", "--json")
    assert (status, errors) == (0, "")
    report = json.loads(output)
    assert {name: count for name, count in report["drive"].items() if count} == {
        "records": 2,
        "steps": 21,
        "vehicles": 2,
        "colour_changes": 1,
    }
    notes = "\n".join(report["notes"])
    assert "seen at step 0 alone were left out" in notes
    assert "4.933 m by 2.11 m" in notes

    scenario, _ = CommonRoadFileReader("run.xml").open()
    first, second = json.loads(Path("run.ids.json").read_text())["records"]
    assert first["obstacles_of_perception_id"] == {"5": [], "71": second["own_obstacles"]}
    assert second["obstacles_of_perception_id"] == {"70": first["own_obstacles"]}
    (own,) = second["own_obstacles"]
    assert scenario.obstacle_by_id(own).state_at_time(10).position == pytest.approx((-50, -5.25))


def test_a_cut_record_converts_and_says_so(convert):
    record = Path(write_run()[0])
    content = record.read_bytes()
    record.write_bytes(content[: content.rindex(b"signal_west")])
    status, output, _ = convert(record, "--map", "town", "--to", "run.xml")
    assert status == 0
    assert "2 vehicles" in output
    assert "Note: car_0.00000: is cut off" in output


@pytest.mark.parametrize("taken", ["out.xml", "out.ids.json"])
def test_a_file_is_replaced_only_on_request(convert, tmp_path, taken):
    Path(taken).write_text("mine")
    status, _, errors = convert("town", "--to", "out.xml")
    assert status == 2
    assert f"{taken} exists" in errors
    assert files_in(tmp_path) == {tmp_path / taken: b"mine"}
    assert convert("town", "--to", "out.xml", "--overwrite")[0] == 0
    assert b"mine" not in files_in(tmp_path).values()


def test_a_full_disk_spoils_no_earlier_file(convert, tmp_path, monkeypatch):
    Path("out.xml").write_text("mine")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    status, _, errors = convert("town", "--to", "out.xml", "--overwrite")
    assert (status, errors) == (3, "evita: the disk is full: out.xml: No space left on device\n")
    assert files_in(tmp_path) == {tmp_path / "out.xml": b"mine"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.bin --to out.xml", "absent.bin: no such map file"),
        ("empty.txt --to out.xml", "empty.txt: is empty"),
        ("words.txt --to out.xml", "words.txt: is damaged, or not an Apollo HD map"),
        ("folder.xml/inner --to out.xml", "inner: is a folder with no base_map"),
        ("other.xml --to out.xml", "other.xml: .xml is not converted"),
        ("town town --to out.xml", "one map"),
        ("far.00000 --to out.xml", "add --map"),
        ("far.00000 --map town --to out.xml", "far.00000: was not driven on"),
        ("far.00000 --map other.xml --to out.xml", "other.xml: .xml is not converted"),
        ("words.txt --map town --to out.xml", "words.txt: is not a Cyber record"),
        ("town --to out.json", "expected the name of an .xml file"),
        ("town --to folder.xml --overwrite", "folder.xml is a folder"),
        ("town --to words.txt/out.xml", "words.txt is not a folder"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(convert, tmp_path, arguments, message):
    Path("empty.txt").touch()
    Path("words.txt").write_text("not a map")
    Path("other.xml").write_text("<commonRoad/>")
    Path("folder.xml/inner").mkdir(parents=True)
    write_record(Path("far.00000"), [pose(0, (5000, 0))])
    before = files_in(tmp_path)
    status, output, errors = convert(*arguments.split(), "--json")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert files_in(tmp_path) == before


def test_the_real_doppeltest_record(convert, real_data):
    record = real_data / "apollo/records/doppeltest_borregas_160.record.00000"
    road = real_data / "apollo/maps/borregas_ave_doppeltest"
    status, output, _ = convert(record, "--map", road, "--to", "run.xml")
    assert status == 0
    # Four signals go from green by yellow to red, and four others from red to green.
    assert "311 steps, 4 vehicles, 4 pedestrians, 12 colour changes" in output
    assert "empty channels" in output
