"""What the shapes show, on scenes that can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.core.outcome import Cause, Finding, Impact, interaction_map
from evita_ros.core.plan import Decision
from evita_ros.core.road import LanePosition, StopLine
from evita_ros.display import heatmap
from evita_ros.display.road import LIGHTS, Controls, road_shapes
from evita_ros.display.show import Show
from evita_ros.display.stage import Stage
from evita_ros.display.traffic import CAUSE, CRASH, NEW_PLAN, OLD_PLAN
from support import (
    line,
    make_frame,
    make_interaction,
    make_lane,
    make_plan,
    make_road,
    make_state,
    straight_plan,
    straight_road,
)
from towns import town

IMPACT = Impact(struck=2, point="rear", speed=10.0, angle=0.0, speed_bin=3, angle_bin=0)


def covered(shapes, layer, colour=None):
    """The ground under a layer's triangles."""
    triangles = [
        shapely.Polygon(corners)
        for shape in shapes
        if (shape.layer, shape.kind) == (layer, "TRIANGLE_LIST") and colour in (None, shape.colour)
        for corners in (shape.points + shape.position)[:, :2].reshape(-1, 3, 2)
    ]
    return shapely.union_all(triangles)


def texts(shapes):
    return [shape.text for shape in shapes if shape.text]


def staged(*news, road=None):
    stage = Stage(Controls(road) if road else None)
    for each in news:
        stage.add(each)
    return stage


def lit_road(*lights):
    lines = tuple(StopLine(kind="light", id=i, position=LanePosition(1, 80.0)) for i in lights)
    return make_road(make_lane(1, line((0, 0), (100, 0)), stop_lines=lines))


def finding(kind, step, x=0.0, **fields):
    return Finding(kind=kind, step=step, vehicles=(1,), x=x, y=0.0, lane=None, **fields)


def braking_frames(last_step=1):
    """At step 1, vehicle 1 changes its plan's end at 3 s from x = 30 to x = 20."""
    states = make_state(1, speed=10), make_state(2, x=12, y=3.5)
    plans = [make_plan([0, 3], [0, 30])] + last_step * [make_plan([0.1, 3, 3.1], [1, 20, 21])]
    return [make_frame(step, *states, plans={1: plan}) for step, plan in enumerate(plans)]


def test_the_surface_is_the_drivable_area():
    surface, area = covered(road_shapes(town()), "road"), town().drivable_area
    assert surface.symmetric_difference(area).area < 0.005 * area.area


def test_a_line_that_may_be_crossed_is_dashed_once_and_the_edges_are_solid():
    paint = covered(road_shapes(straight_road(lanes=2, length=300)), "lanes")
    lengths = [
        paint.intersection(shapely.LineString([(0, y), (300, y)])).length
        for y in (-1.75, 1.75, 5.25)
    ]
    assert lengths == pytest.approx([300, 120, 300])


def test_every_stop_line_sign_and_crosswalk_of_the_town_is_drawn():
    road, shapes = town(), road_shapes(town())
    bars, signs, zebras = (covered(shapes, name) for name in ("stop_lines", "signs", "crosswalks"))
    for stop in road.stop_lines:
        place = shapely.Point(road.point_at(stop.position))
        assert bars.contains(place)
        assert (signs.distance(place) < 2) == (stop.kind != "light")
    assert road.crosswalks
    assert all(zebras.intersects(each.outline) for each in road.crosswalks.values())


@pytest.mark.parametrize("colour", LIGHTS)
def test_a_light_colours_its_stop_line(colour):
    frame = replace(make_frame(0, make_state()), lights={7: colour})
    shapes = staged(frame, road=lit_road(7)).shapes()
    assert {shape.colour for shape in shapes if shape.layer == "lights"} == {LIGHTS[colour]}
    assert covered(shapes, "lights").bounds == pytest.approx((79.6, -1.75, 80.4, 1.75))


def test_a_lanes_lights_of_two_colours_lie_apart_and_an_unknown_one_is_not_drawn():
    frame = replace(make_frame(0, make_state()), lights={7: "red", 9: "green"})
    shapes = staged(frame, road=lit_road(7, 8, 9)).shapes()
    red, green = (covered(shapes, "lights", LIGHTS[name]) for name in ("red", "green"))
    assert 0 < red.distance(green) < 0.5
    assert covered(shapes, "lights").area == pytest.approx(red.area + green.area)


def test_a_vehicle_has_its_size_pose_and_label():
    shapes = staged(make_frame(0, make_state(3, x=5, y=6, heading=1, speed=10))).shapes()
    body = shapes[0]
    assert (body.position[:2], body.scale[:2], body.yaw) == ((5, 6), (4, 2), 1)
    assert texts(shapes) == ["av3: 10.0 m/s"]


@pytest.mark.parametrize("place", [0, 1, 2], ids=["before", "between", "after"])
def test_an_interaction_shows_both_plans_and_its_cause_whenever_it_comes(place):
    cause = Cause(kind="vehicle", id=2, distance=8.0)
    news = braking_frames()
    news.insert(place, make_interaction(vehicle=1, step=1, cause=cause))

    shapes = staged(*news).shapes()

    assert covered(shapes, "interactions", OLD_PLAN).bounds[2] == pytest.approx(30.8)
    assert covered(shapes, "interactions", NEW_PLAN).bounds[2] == pytest.approx(20.6)
    assert covered(shapes, "nearness", CAUSE).covers(shapely.LineString([(0.1, 0), (11.9, 3.5)]))


def test_only_what_a_decision_names_is_drawn_as_a_cause():
    *before, last = braking_frames()
    plan = replace(last.plans[1], decisions=(Decision("follow", "vehicle", 2),))
    found = make_interaction(vehicle=1, step=1, cause=Cause(kind="vehicle", id=2, distance=8.0))
    shapes = staged(*before, replace(last, plans={1: plan}), found).shapes()
    assert {shape.layer for shape in shapes} & {"causes", "nearness"} == {"causes"}


def test_the_line_to_a_light_ends_at_its_stop_line_though_a_vehicle_has_its_id():
    found = make_interaction(vehicle=1, step=1, cause=Cause(kind="light", id=2, distance=78.0))
    shapes = staged(*braking_frames(), found, road=lit_road(2)).shapes()
    assert covered(shapes, "nearness").bounds[2] == pytest.approx(81.2)


@pytest.mark.parametrize(("step", "is_shown"), [(0, False), (1, True), (10, True), (11, False)])
def test_an_interaction_is_shown_for_a_second(step, is_shown):
    shapes = staged(*braking_frames(step), make_interaction(vehicle=1, step=1)).shapes()
    assert any(shape.layer == "interactions" for shape in shapes) == is_shown


def test_a_collision_stays_while_other_findings_fade():
    findings = finding("speeding", 1, x=50.0), finding("collision", 1, impact=IMPACT)
    early, during, late = (
        staged(*findings, make_frame(step, make_state())).shapes() for step in (0, 1, 100)
    )
    assert texts(early)[1:] == []
    assert texts(during)[1:] == ["speeding", "collision"]
    assert texts(late)[1:] == ["collision"]
    assert early[0].colour != late[0].colour == CRASH


def test_findings_at_one_place_share_a_label():
    findings = finding("red_light", 0), finding("speeding", 0, x=2.0)
    assert texts(staged(*findings, make_frame(0, make_state())).shapes())[1:] == [
        "speeding\nred light"
    ]


def test_a_wild_plan_is_cut_short():
    frames = [
        make_frame(step, make_state(), plans={1: make_plan([0, 1, 3], [0, 10, end])})
        for step, end in enumerate([1e12, -1e12])
    ]
    shapes = staged(*frames, make_interaction(vehicle=1, step=1)).shapes()
    assert sum(len(shape.points) for shape in shapes) < 1000


def test_the_view_starts_on_the_crowd_and_follows_it_without_jumps():
    def frame(step, x):
        return make_frame(step, make_state(1, x=-500), make_state(2, x=x), make_state(3, x=x + 20))

    stage = staged(frame(0, 100))
    assert stage.focus.tolist() == [110, 0]
    stage.add(frame(1, 200))
    assert 110 < stage.focus[0] < 125


def test_the_view_goes_to_a_finding_and_back_to_the_traffic():
    cars = make_state(1), make_state(2, x=10), make_state(3, x=200)
    stage, places = staged(finding("red_light", 5, x=200)), []
    for step in range(100):
        stage.add(make_frame(step, *cars))
        places.append(stage.focus[0])
    assert (places[4], places[5], places[34], places[-1] < 10) == (5, 200, 200, True)
    stage.add(finding("speeding", 98, x=-90))  # as during a pause
    assert stage.focus[0] == -90


def test_road_users_are_shown_with_no_vehicle_under_test():
    stage = staged(replace(make_frame(0), others={5: make_state(5, x=70)}))
    assert stage.focus.tolist() == [70, 0]
    assert {shape.layer for shape in stage.shapes()} == {"others"}


def test_verdicts_find_their_scenario_and_a_new_run_starts_a_new_map():
    show, state = Show(), make_state()
    show.begin("a", 1, None, AnalysisSettings())
    show.add(2, 20, finding("speeding", 0))
    show.add(1, 10, finding("red_light", 0))
    show.begin("a", 2, None, AnalysisSettings())
    show.add(1, 10, make_interaction(vehicle=1, step=0))
    show.stage.add(make_frame(0, state, plans={1: straight_plan(state)}))

    assert texts(show.stage.shapes())[1:] == ["speeding"]
    assert show.counts.sum() == 1
    show.begin("b", 1, None, AnalysisSettings())
    assert show.counts.sum() == 0


def test_an_abandoned_try_leaves_neither_interactions_nor_findings():
    show, state = Show(), make_state()
    show.begin("a", 1, None, AnalysisSettings())
    show.add(1, 10, make_interaction("L"))
    show.end(1, 15, has_failed=False)
    show.add(2, 20, finding("red_light", 0))
    show.begin("a", 2, None, AnalysisSettings())
    show.add(2, 21, make_interaction("F"))
    show.add(2, 30, make_interaction("BR"))  # the monitor is at the retry already
    show.add(2, 30, finding("speeding", 0))
    show.end(2, 25, has_failed=True)
    show.begin("a", 2, None, AnalysisSettings())
    show.add(2, 25, make_interaction("F"))  # or it is behind
    show.stage.add(make_frame(0, state))

    assert (show.counts == interaction_map(map(make_interaction, ["L", "BR"]))).all()
    assert texts(show.stage.shapes())[1:] == ["speeding"]


@pytest.mark.parametrize(
    ("direction", "row", "column"), [("F", 4, 5), ("L", 5, 4), ("BR", 6, 6), (None, 5, 5)]
)
def test_the_image_has_forwards_up_and_left_on_the_left(direction, row, column):
    pixels = heatmap.interaction_map_image(interaction_map([make_interaction(direction)]), 4.5, 3.7)
    corners = pixels[heatmap.TOP + 3 :: heatmap.CELL, heatmap.LEFT + 3 :: heatmap.CELL][:11, :11]
    assert np.argwhere((corners != heatmap.EMPTY).any(axis=2)).tolist() == [[row, column]]
