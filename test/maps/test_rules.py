"""Lights, arrows and signs of a CommonRoad file, as stop lines."""

import pytest

from evita_ros.core.signals import LightTiming, signal_plan
from evita_ros.maps.reading import read_map, read_map_file
from maps.samples import document, lanelet, point, sign, written

STRAIGHT, LEFT = 2, 3
ONWARD = '<successor ref="9"/>'
FORK = lanelet(STRAIGHT, 100, 130) + (
    f'<lanelet id="{LEFT}"><leftBound>{point(100, 1.75)}{point(108, 5)}{point(110, 20)}</leftBound>'
    f"<rightBound>{point(100, -1.75)}{point(111, 3)}{point(113.5, 20)}</rightBound>"
    "<laneletType>urban</laneletType></lanelet>"
)


def light(number, direction="all", active="true"):
    return (
        f'<trafficLight id="{number}"><position>{point(100, -3)}</position>'
        f"<direction>{direction}</direction><active>{active}</active></trafficLight>"
    )


@pytest.fixture
def approach(tmp_path):
    """Lane 1 ends at x = 100, and names the given signs (id 20) and lights."""

    def read(*elements, stop_line=""):
        tags = [element[1:].split(">")[0].replace(" id=", "Ref ref=") for element in elements]
        links = f'<successor ref="{STRAIGHT}"/><successor ref="{LEFT}"/>{stop_line}'
        first = lanelet(1, 0, 100, links=links, after="".join(f"<{tag}/>" for tag in tags))
        return read_map(written(tmp_path / "map.xml", document(first, FORK, *elements)))

    return read


def holders(road, exit_lane):
    return [(line.kind, line.id) for line in road.stop_lines if line.holds(exit_lane)]


@pytest.mark.parametrize(
    ("elements", "straight", "left"),
    [
        ([light(10)], [("light", 10)], [("light", 10)]),
        ([light(10, "leftStraight")], [("light", 10)], [("light", 10)]),
        ([light(10, "left")], [], [("light", 10)]),
        ([light(10, "left"), light(11, "straightRight")], [("light", 11)], [("light", 10)]),
        ([sign(20, 206), light(10)], [("light", 10)], [("light", 10)]),
        ([sign(20, 205), light(10, "left")], [("yield_sign", 20)], [("light", 10)]),
        ([sign(20, 206), light(10, active="false")], [("stop_sign", 20)], [("stop_sign", 20)]),
    ],
    ids=["round", "wide arrow", "arrow", "arrows", "over a sign", "beside a sign", "switched off"],
)
def test_what_holds_each_turn(approach, elements, straight, left):
    road = approach(*elements)
    assert (holders(road, STRAIGHT), holders(road, LEFT)) == (straight, left)


def test_traffic_waits_at_the_stop_line_or_else_at_the_lanes_end(approach):
    ends = point(93, 1.75) + point(93, -1.75)
    marked = f"<stopLine>{ends}<lineMarking>solid</lineMarking></stopLine>"
    roads = approach(light(10), stop_line=marked), approach(light(10))
    assert [line.position.s for road in roads for line in road.stop_lines] == [93, 100]


def test_lights_over_one_turn_show_one_colour_and_separate_arrows_need_not(approach):
    assert signal_plan(approach(light(10, "left"), light(11))).groups == ((10, 11),)
    assert signal_plan(approach(light(10, "left"), light(11, "straight"))).groups == ((10,), (11,))


def test_a_lone_light_is_red_for_a_turn(approach):
    sequences = signal_plan(approach(light(10))).sequences(LightTiming(green_steps=50))
    assert sequences == {10: [("green", 50), ("yellow", 30), ("red", 120)]}


def line_naming(number):
    return (
        f"<stopLine>{point(105, 1.75)}{point(105, -1.75)}<lineMarking>solid</lineMarking>"
        f'<trafficSignRef ref="{number}"/></stopLine>'
    )


@pytest.mark.parametrize(
    ("of_siblings", "taken", "note"),
    [
        ([sign(20, 206)], [("stop_sign", 20)], "2 (names 4000) takes stop sign 20"),
        ([sign(20, 205), sign(21, 205)], [("yield_sign", 21)], "takes yield sign 21"),
        ([light(10)], [("light", 10)], "takes light 10"),
        ([light(10, "left")], [], "dropped: lanelet 2"),
        ([sign(20, 206), sign(21, 205)], [], "dropped: lanelet 2"),
        ([sign(20, 274, 10)], [], "dropped: lanelet 2"),
    ],
)
def test_a_line_whose_sign_is_absent_takes_its_siblings_control(tmp_path, of_siblings, taken, note):
    fork = '<predecessor ref="1"/>'
    tags = [element[1:].split(">")[0].replace(" id=", "Ref ref=") for element in of_siblings]
    siblings = [lanelet(i, 100, 130, links=fork, after=f"<{t}/>") for i, t in enumerate(tags, 3)]
    own = lanelet(2, 100, 130, links=fork + ONWARD + line_naming(4000))
    lanes = lanelet(1, 0, 100), own, lanelet(9, 130), *siblings
    read = read_map_file(written(tmp_path / "map.xml", document(*lanes, *of_siblings)))
    assert [(line.kind, line.id) for line in read.road.lanes[2].stop_lines] == taken
    assert [note in text for text in read.notes] == [True]


def test_a_sign_that_only_a_stop_line_names_holds(tmp_path):
    text = document(
        lanelet(1, 0, 130, links=ONWARD + line_naming(20)), lanelet(9, 130), sign(20, 206)
    )
    assert holders(read_map(written(tmp_path / "map.xml", text)), None) == [("stop_sign", 20)]
