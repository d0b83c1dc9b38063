import pytest
from commonroad.common.file_reader import CommonRoadFileReader

from evita_ros.errors import InputError
from evita_ros.export.commonroad import commonroad_files
from evita_ros.scenarios.commonroad import read_commonroad_scenario
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from maps.samples import assert_fits_xsd, document, lanelet, point, problem, sign, written
from support import Cruiser, make_task

TWO_LANELETS = lanelet(1, 0, 100, links='<successor ref="2"/>') + lanelet(2, 100, 200)


@pytest.fixture
def read(tmp_path):
    return lambda *elements, **header: read_commonroad_scenario(
        written(tmp_path / "in.xml", document(*elements, **header))
    )


@pytest.fixture
def exported(tmp_path):
    """Checks what every export must do, and returns commonroad-io's view of it."""

    def export(source):
        trace = drive(source.road, source.scenario, Cruiser, SimulationSettings(max_steps=5))
        for name, content in commonroad_files("out", source, trace, 5).items():
            (tmp_path / name).write_bytes(content)
        assert_fits_xsd(tmp_path / "out.xml")
        again = read_commonroad_scenario(tmp_path / "out.xml")
        assert (again.scenario, again.notes) == (source.scenario, ())
        limits = [{i: k.speed_limit for i, k in s.road.lanes.items()} for s in (again, source)]
        assert limits[0] == limits[1]
        return CommonRoadFileReader(str(tmp_path / "out.xml")).open()[0]

    return export


def sign_names(scene):
    signs = scene.lanelet_network.traffic_signs
    return sorted(e.traffic_sign_element_id.name for s in signs for e in s.traffic_sign_elements)


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("", (2, 90)),
        ('<lanelet ref="1"/>', (1, 90)),
        ("<circle><radius>2</radius><center><x>130</x><y>0</y></center></circle>", (2, 30)),
    ],
    ids=["time only", "lanelet", "shape"],
)
def test_a_planning_problem_becomes_a_task(read, goal, expected):
    source = read(TWO_LANELETS, problem(9, y=0.5, goal=goal))
    assert source.scenario.avs == {9: make_task(1, 10, 8, goal=expected, offset=0.5)}


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        ("", "this file has 0"),
        (problem(9, y=30), "problem 9 does not start on a lane"),
        (problem(9, x="nan"), "not finite"),
        (problem(9, x=150, goal='<lanelet ref="1"/>'), "problem 9 has no route"),
        (problem(9, speed="<exact>-1</exact>"), "its speed"),
        (
            problem(9, speed="<intervalStart>1</intervalStart><intervalEnd>2</intervalEnd>"),
            "needs an exact initial",
        ),
    ],
    ids=["none", "off road", "nan", "behind", "reversing", "interval"],
)
def test_a_problem_that_cannot_be_driven_is_named(read, element, cause):
    with pytest.raises(InputError, match=cause):
        read(TWO_LANELETS, element)


def test_the_trajectory_is_exported_in_our_own_time_steps(read, exported, tmp_path):
    scene = exported(read(TWO_LANELETS, problem(9)))
    (car,) = scene.dynamic_obstacles
    assert scene.dt == 0.1
    assert car.state_at_time(5).position == pytest.approx([14, 0])
    assert 'date="2020-01-02"' in (tmp_path / "out.xml").read_text()


def test_a_vehicle_that_ends_at_once_has_no_obstacle(read, exported):
    scene = exported(read(TWO_LANELETS, problem(8), problem(9, x=11)))
    assert scene.dynamic_obstacles == []


def test_lanelet_0_gets_another_id_and_comes_back_as_0(read, exported):
    source = read(lanelet(4, 0, 100, links='<successor ref="0"/>'), lanelet(0, 100), problem(9))
    assert source.scenario.avs[9].goal.lane == 0
    assert exported(source).lanelet_network.find_lanelet_by_id(4).successor == [5]


@pytest.mark.parametrize(
    ("country", "codes", "new_country", "names"),
    [
        ("USA", ["R2-1", "R3-4"], "USA", ["MAX_SPEED", "U_TURN"]),
        ("USA", ["R2-1", "R1-1"], "DEU", ["MAX_SPEED", "STOP"]),
        ("USA", ["R1-3"], "DEU", ["STOP"]),
        ("AUS", ["R1-2"], "GBR", ["YIELD"]),
        ("CHN", ["274", "206"], "DEU", ["MAX_SPEED", "STOP"]),
        ("USA", ["R2-1", "R10-11", "made up"], "USA", ["MAX_SPEED"]),
        ("ARG", ["274"], "ARG", ["MAX_SPEED"]),
        ("DEU", ["274", "205"], "DEU", ["MAX_SPEED", "YIELD"]),
    ],
)
def test_signs_get_ids_that_the_xsd_knows(read, exported, country, codes, new_country, names):
    links = "".join(f'<trafficSignRef ref="{20 + i}"/>' for i in range(len(codes)))
    signs = [sign(20 + i, code, 11.5) for i, code in enumerate(codes)]
    scene = exported(read(lanelet(1, after=links), *signs, problem(9), country=country))
    assert (scene.scenario_id.country_id, sign_names(scene)) == (new_country, names)


@pytest.mark.parametrize(
    ("cycle", "phase"),
    [
        ("", ("inactive", 2)),
        (
            "<cycle><cycleElement><duration>30</duration><color>red</color></cycleElement></cycle>",
            ("red", 60),
        ),
    ],
    ids=["none", "six seconds"],
)
def test_a_light_that_holds_no_traffic_keeps_its_cycle_in_our_time_steps(
    read, exported, cycle, phase
):
    light = f'<trafficLight id="5">{cycle}<position>{point(9, 3)}</position></trafficLight>'
    pavement = lanelet(2, y=5, kind="sidewalk", after='<trafficLightRef ref="5"/>')
    scene = exported(read(lanelet(1), pavement, light, problem(9)))
    (element,) = scene.lanelet_network.traffic_lights[0].traffic_light_cycle.cycle_elements
    assert (element.state.value, element.duration) == phase
