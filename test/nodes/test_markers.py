"""The messages for rviz and rqt, and the files that set those up."""

import ast
import json
from dataclasses import replace

import pytest
import yaml

from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Finding
from evita_ros.display.road import Controls, road_shapes
from evita_ros.display.shapes import label
from evita_ros.display.stage import Stage
from evita_ros.share import share_folder
from evita_ros.topics.table import BOARD, INTERACTION_MAP, MAP_MARKERS, MARKERS, STATUS
from rviz_rules import check_markers
from support import make_frame, make_plan, make_state, make_trace, straight_plan
from towns import BORREGAS, PEACH, road_at

pytestmark = pytest.mark.usefixtures("ros")
RVIZ = yaml.safe_load((share_folder() / "config/evita.rviz").read_text())["Visualization Manager"]
FIXED_FRAME = RVIZ["Global Options"]["Fixed Frame"]


def markers_of(shapes, origin=(0.0, 0.0)):
    from evita_ros.nodes.markers import marker_array

    return marker_array(shape.seen_from(*origin) for shape in shapes)


def crash_at(x, y, lights):
    """A car brakes hard and hits a parked one, watched by a pedestrian with no size."""
    walker = replace(make_state(9, x=x, y=y + 5, length=0, width=0), kind="pedestrian")
    for step in range(8):
        car, parked = make_state(1, x + step, y, speed=10), make_state(2, x + 10.5, y)
        plans = {
            1: straight_plan(car, step, acceleration=-8.0 * (step > 2)),
            2: make_plan([step / 10], parked.x, y),
        }
        yield replace(make_frame(step, car, parked, plans=plans), others={9: walker}, lights=lights)


@pytest.mark.parametrize("name", ["town", BORREGAS, PEACH])
def test_every_marker_keeps_rvizs_rules(request, name):
    road = road_at(request, name)
    origin = road.point_at(road.stop_lines[0].position)
    lights = {line.id: ("red", "yellow", "green")[line.id % 3] for line in road.stop_lines}
    frames = list(crash_at(*origin, lights))
    outcome = analyse(None, make_trace(*frames), AnalysisSettings())
    odd = Finding(kind="größer", step=0, vehicles=(1,), x=origin[0], y=origin[1], lane=None)
    stage, layers = Stage(Controls(road)), set()
    for news in (odd, *outcome.interactions, *outcome.findings, *frames):
        stage.add(news)
        markers = markers_of(stage.shapes(), origin)
        check_markers(markers, FIXED_FRAME)
        layers |= {marker.ns for marker in markers.markers[1:]}

    check_markers(markers_of(road_shapes(road), origin), FIXED_FRAME)
    expected = "vehicles others labels plans lights interactions nearness findings collisions"
    assert layers == set(expected.split())


@pytest.mark.parametrize(
    "fault",
    [
        {"position": (587_000.0, 4_141_000.0, 0.0)},
        {"position": (float("nan"), 0.0, 0.0)},
        {"colour": (1.0, 1.0, 1.0, 0.0)},
        {"scale": (0.0, 0.0, 0.0)},
        {"kind": "TRIANGLE_LIST", "scale": (1.0, 1.0, 1.0), "text": ""},
    ],
)
def test_the_rules_refuse_a_bad_marker(fault):
    good = label("labels", "av1", (0.0, 0.0, 0.0), 1.0, (1.0, 1.0, 1.0, 1.0))
    check_markers(markers_of([good]), FIXED_FRAME)
    with pytest.raises(AssertionError):
        check_markers(markers_of([replace(good, **fault)]), FIXED_FRAME)


def test_rviz_is_set_to_our_topics_and_frames():
    from evita_ros.nodes.markers import TRAFFIC_FRAME

    shown = {
        (each["Topic"]["Value"], each["Class"].split("/")[-1], each["Topic"]["Durability Policy"])
        for each in RVIZ["Displays"]
    }
    assert shown == {
        (topic.name(), topic.type.split("/")[-1], "Transient Local")
        for topic in (MARKERS, MAP_MARKERS, BOARD, INTERACTION_MAP)
    }
    assert RVIZ["Views"]["Current"]["Target Frame"] == TRAFFIC_FRAME


def test_rqt_is_set_to_the_image_and_to_numbers_of_the_status():
    from evita_ros.msg import Status

    def values(group):
        return {key: ast.literal_eval(value["repr"]) for key, value in group["keys"].items()}

    perspective = json.loads((share_folder() / "config/evita.perspective").read_text())
    manager = perspective["groups"]["pluginmanager"]
    board, image, plot = (
        values(manager["groups"][f"plugin__{name}"]["groups"]["plugin"])
        for name in (
            "rqt_image_view__ImageView__1",
            "rqt_image_view__ImageView__2",
            "rqt_plot__Plot__1",
        )
    )
    assert (board["topic"], image["topic"]) == (BOARD.name(), INTERACTION_MAP.name())
    types = Status.get_fields_and_field_types()
    numbers = {f"{STATUS.name()}/{name}" for name in types if types[name].startswith("uint")}
    assert set() < set(plot["topics"]) <= numbers
