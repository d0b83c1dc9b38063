"""Every road user reaches every export, picture and Apollo with its type."""

import csv
from collections import Counter
from dataclasses import replace

import pytest
from commonroad.common.file_reader import CommonRoadFileReader
from matplotlib.figure import Figure

from apollo.builders import PerceptionObstacles
from apollo_bridge.live import messages
from evita_ros.cli.traffic_screen import traffic_rows
from evita_ros.config.settings import RunSettings
from evita_ros.core.outcome import Finding
from evita_ros.core.vehicle import STEP
from evita_ros.display.stage import Stage
from evita_ros.errors import InputError
from evita_ros.export.formats import export
from evita_ros.logs.formats import LOG_FORMATS
from evita_ros.logs.log import ReadingSettings
from evita_ros.pictures.traffic import draw_traffic
from evita_ros.pictures.viewport import Viewport, Window
from evita_ros.results.store import open_store
from evita_ros.run.single import read_scenario, simulate
from evita_ros.simulation.apollo.states import check_sizes, sighting_of
from export.schemas import valid_root
from maps.samples import assert_fits_xsd
from scenarios.test_traffic import TRAFFIC

KINDS = {
    1: "vehicle",
    2: "truck",
    101: "pedestrian",
    102: "pedestrian",
    103: "bus",
    104: "bicycle",
    105: "truck",
    106: "vehicle",
    107: "obstacle",
    108: "motorcycle",
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traffic") / "out"
    return folder, simulate(TRAFFIC, {"sensing_range": 200}, folder)[0]


@pytest.fixture
def run(stored):
    return stored[1]


@pytest.fixture
def exported(stored, tmp_path):
    def write(file_format):
        with open_store(stored[0]) as store:
            return export(store, file_format, tmp_path, [1], everything=False)[0]

    return write


def kinds_in(trace):
    return {i: state.kind for frame in trace.frames for i, state in frame.everyone.items()}


def test_simulate_tells_of_them(run):
    assert kinds_in(run.trace) == KINDS
    rows = {(behaviour, kind): ids for behaviour, kind, _, ids, *_ in traffic_rows(run)}
    assert (len(rows), rows["parked", "truck"], rows["walker", "pedestrian"]) == (7, "105", "102")


@pytest.mark.parametrize("file_format", ["yaml", "commonroad"])
def test_a_scenario_is_read_back_whole(run, exported, file_format):
    again = read_scenario(exported(file_format))
    assert (again.scenario, again.notes) == (run.scenario, ())


def test_commonroad_io_finds_them_all_and_so_do_we_with_no_sidecar(exported):
    assert_fits_xsd(file := exported("commonroad"))
    obstacles = CommonRoadFileReader(str(file)).open()[0].obstacles
    assert Counter(one.obstacle_type.value for one in obstacles) == Counter(
        car=1, truck=2, pedestrian=2, bus=1, bicycle=1, motorcycle=1, parkedVehicle=1, unknown=1
    )
    file.with_suffix(".evita.json").unlink()
    assert len(read_scenario(file).scenario.agents) == len(KINDS)


@pytest.mark.parametrize("file_format", ["openscenario", "carla"])
def test_openscenario_has_their_categories(exported, file_format):
    root = valid_root(exported(file_format).read_bytes(), "OpenSCENARIO_1_0.xsd")
    categories = root.xpath("//@vehicleCategory | //@pedestrianCategory | //@miscObjectCategory")
    assert Counter(categories) == Counter(
        car=2, truck=2, pedestrian=2, bus=1, bicycle=1, motorbike=1, obstacle=1
    )


def test_the_table_of_states_has_their_kinds(exported):
    with exported("csv").open(encoding="utf-8-sig") as file:
        assert {int(row["id"]): row["kind"] for row in csv.DictReader(file)} == KINDS


def test_a_bag_is_read_back_with_their_kinds(exported):
    bags = LOG_FORMATS["bag"]
    (log,) = bags.read([bags.parts_of(exported("bag"))], None, ReadingSettings())
    assert kinds_in(log.trace) == KINDS


def test_a_record_is_read_back_with_their_kinds(exported):
    (log,) = LOG_FORMATS["cyber"].read([(exported("record"),)], None, ReadingSettings())
    assert sorted(kinds_in(log.trace).values()) == sorted(KINDS.values())


def test_apollos_own_schema_reads_their_types(run):
    others = {i: sighting_of(one) for i, one in run.trace.frames[5].others.items()}
    sent = PerceptionObstacles.FromString(
        messages.obstacles(messages.header(STEP, 1), others).to_binary()
    )
    found = {
        one.id: (one.Type.Name(one.type), one.SubType.Name(one.sub_type), one.height)
        for one in sent.perception_obstacle
    }
    assert [found[i] for i in (103, 104, 105, 108)] == [
        ("VEHICLE", "ST_BUS", 3.4),
        ("BICYCLE", "ST_CYCLIST", 1.75),
        ("VEHICLE", "ST_TRUCK", 2.4),
        ("BICYCLE", "ST_MOTORCYCLIST", 1.5),
    ]


def test_apollo_drives_only_its_own_size(run):
    check_sizes(run.scenario, [1], RunSettings())
    check_sizes(run.scenario, [2], RunSettings(vehicle_length=6.5, vehicle_width=2.2))
    with pytest.raises(InputError, match=r"vehicle 2 is 6\.5 by 2\.2 m"):
        check_sizes(run.scenario, [1, 2], RunSettings())


def test_a_picture_has_each_outline_and_the_unseen_are_faint(run):
    frame, points = run.trace.frames[5], run.road.lanes[13].ring
    frame = replace(frame, seen={1: tuple(s for s in frame.seen[1] if s.id != 105)})
    axes, view = Figure().add_subplot(), Viewport(points)
    view.frame(axes, Window.around(view(points), 30))
    finding = Finding(kind="near_miss", step=5, vehicles=(1,), x=0, y=0, lane=13)
    draw_traffic(axes, run, frame, view, finding)
    bodies = [one for one in axes.patches if one.get_fill()]
    assert (len(bodies), sum(one.get_alpha() is not None for one in bodies)) == (8, 1)
    assert [one.get_text() for one in axes.texts if one.get_alpha()] == ["truck 105"]


def test_rviz_shows_faintly_whom_no_vehicle_sees(run):
    stage, frame = Stage(None), run.trace.frames[5]
    stage.add(frame)
    stage.seen = {1: frame.others.keys() - {103, 107}, 2: {103}}
    (faint,) = (one for one in stage.shapes() if one.layer == "others" and one.colour[3] < 1)
    assert faint.position[:2] == frame.others[107].box[:2]
