"""A CommonRoad file's obstacles. Those made up here have time steps of 0.2 s."""

import math

import pytest
from commonroad.common.file_reader import CommonRoadFileReader

from evita_ros.export.commonroad import commonroad_files
from evita_ros.scenarios.commonroad import read_commonroad_scenario
from evita_ros.simulation.loop import drive
from evita_ros.simulation.settings import SimulationSettings
from maps.samples import assert_fits_xsd, document, lanelet, point, problem, written
from support import Cruiser

BOX = "<rectangle><length>4</length><width>2</width></rectangle>"


def state(tag, time, x, y=0, **values):
    exact = "".join(f"<{k}><exact>{v}</exact></{k}>" for k, v in (values | {"time": time}).items())
    return f"<{tag}><position>{point(x, y)}</position>{exact}</{tag}>"


def moving(*places, kind="car", number=5, **values):
    first, *rest = places
    later = "".join(state("state", *place, **values) for place in rest)
    return (
        f'<dynamicObstacle id="{number}"><type>{kind}</type><shape>{BOX}</shape>'
        f"{state('initialState', *first, **values)}<trajectory>{later}</trajectory>"
        "</dynamicObstacle>"
    )


def standing(shape, kind="unknown"):
    start = state("initialState", 0, 50, orientation=math.pi / 2)
    return (
        f'<staticObstacle id="5"><type>{kind}</type><shape>{shape}</shape>{start}</staticObstacle>'
    )


def polygon(*corners):
    return f"<polygon>{''.join(point(*one) for one in corners)}</polygon>"


@pytest.fixture
def read(tmp_path):
    return lambda *obstacles: read_commonroad_scenario(
        written(tmp_path / "in.xml", document(lanelet(1, 0, 200), *obstacles, problem(9)))
    )


def test_a_trajectory_gets_our_time_steps_and_what_it_lacks(read):
    replay = read(moving((1, 40), (2, 42), (3, 44), kind="bus")).scenario.others[5].behaviour
    assert replay.first_step == 2
    assert [(one.x, one.speed, one.heading) for one in replay.states] == [
        (x, 10, 0) for x in range(40, 45)
    ]
    assert {(one.kind, one.length, one.width) for one in replay.states} == {("bus", 4, 2)}


def test_a_heading_turns_the_short_way_round(read):
    obstacle = moving((0, 40), (1, 39), orientation=3.1).replace("3.1", "-3.1", 1)
    middle = read(obstacle).scenario.others[5].behaviour.states[1]
    assert abs(middle.heading) == pytest.approx(math.pi, abs=1e-5)


def test_the_copy_at_step_0_of_one_that_appears_later_is_dropped(read):
    assert read(moving((0, 40), (7, 40), (8, 42))).scenario.others[5].behaviour.first_step == 14


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (BOX, (50, 0, 4, 2)),
        (BOX.replace("</width>", "</width><originXShift>-1</originXShift>"), (50, 1, 4, 2)),
        (BOX.replace("</width>", "</width><center><x>0</x><y>3</y></center>"), (47, 0, 4, 2)),
        ("<circle><radius>1.5</radius></circle>", (50, 0, 3, 3)),
        (polygon((0, -1), (6, -1), (6, 1), (1, 1)), (50, 3, 6, 2)),
        (BOX + polygon((2, -1), (4, -1), (4, 1), (2, 1)), (50, 1, 6, 2)),
    ],
    ids=["rectangle", "rear axle", "centre", "circle", "polygon", "group"],
)
def test_a_shape_becomes_the_rectangle_around_it(read, shape, box):
    spec = read(standing(shape)).scenario.others[5]
    assert (spec.behaviour.x, spec.behaviour.y, *spec.size) == pytest.approx(box)
    assert (spec.type, spec.behaviour.heading) == ("obstacle", math.pi / 2)


@pytest.mark.parametrize(
    "obstacle",
    [
        '<dynamicObstacle id="5"/>',
        '<phantomObstacle id="5"><occupancySet/></phantomObstacle>',
        standing(polygon((0, 0), (30, 0), (30, 1), (1, 1), (1, 30), (0, 30))),
        standing(BOX.replace("4", "nan")),
        moving((0, 40), (2, 42), (1, 44)),
        moving((0, 40), (1, 1e7)),
    ],
    ids=["empty", "occupancies", "bent kerb", "no size", "times", "too fast"],
)
def test_one_that_cannot_be_used_is_named(read, obstacle):
    source = read(obstacle, moving((0, 60), (1, 61), number=6))
    assert list(source.scenario.others) == [6]
    assert [note.rpartition(": ")[2] for note in source.notes] == ["5."]


def test_a_planned_vehicles_own_run_is_not_in_its_way(read):
    source = read(moving((0, 10), (1, 12)), moving((0, 60), (1, 61), number=9))
    assert (list(source.scenario.others), len(source.notes)) == ([10], 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "other/ARG_Carcarana-4_5_T-1",
        "other/DEU_A9-3_1_T-1",
        "other/USA_Peach-4_8_T-1",
        "other/USA_US101-3_3_T-1",
        "other/ZAM_Over-1_1",
        "other/ZAM_Tjunction-1_42_T-1",
        "paper/USA_US101-9_1_T-1",
    ],
)
def test_real_traffic_is_where_commonroad_io_has_it_and_is_exported(real_data, tmp_path, name):
    source = read_commonroad_scenario(path := real_data / f"commonroad/{name}.xml")
    theirs = CommonRoadFileReader(str(path)).open()[0]
    trace = drive(source.road, source.scenario, Cruiser, SimulationSettings(max_steps=4))
    assert trace.frames[0].others.keys() == {one.obstacle_id for one in theirs.obstacles}
    step = round(0.2 / theirs.dt)
    for one in theirs.obstacles:
        centre, ours = one.occupancy_at_time(step).center, trace.frames[2].others[one.obstacle_id]
        assert (ours.x, ours.y) == pytest.approx((centre.x, centre.y), abs=1e-5)
    for light in theirs.lanelet_network.traffic_lights:
        colour = light.get_state_at_time_step(step).value
        assert trace.frames[2].lights[light.traffic_light_id] == colour
    for file, content in commonroad_files("out", source, trace, 4).items():
        (tmp_path / file).write_bytes(content)
    assert_fits_xsd(tmp_path / "out.xml")
    exported = CommonRoadFileReader(str(tmp_path / "out.xml")).open()[0]
    assert len(exported.obstacles) == len(theirs.obstacles) + 1
    assert read_commonroad_scenario(tmp_path / "out.xml").scenario.others == source.scenario.others
