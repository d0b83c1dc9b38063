"""Stand-ins for Autoware's bags, and the one real bag, through `evita analyze`."""

import itertools
import math

import pytest

from autoware import writing as say
from autoware.drives import (
    APPROACH,
    EXIT,
    HEADS,
    LANE,
    LEFT_TURN,
    LIGHT,
    LINE,
    STRAIGHT,
    ahead,
    braking_for,
    crashing,
    driving,
    junction_map,
    standing,
    to_the_light,
)
from autoware.writing import AMBER, CIRCLE, GREEN, LEFT_ARROW, RED, UP_ARROW, write_bag
from evita_ros.analysis.monitor import analyse
from evita_ros.config.settings import RunSettings
from evita_ros.core.needs import Need
from evita_ros.logs.playlist import playlist
from evita_ros.logs.settings import load_log_settings
from evita_ros.logs.sources import find_drives
from evita_ros.maps.reading import read_map
from evita_ros.share import share_folder
from evita_ros.simulation.loop import drive
from evita_ros.topics.assembler import Assembler
from evita_ros.topics.judge import Judge
from evita_ros.topics.message_builder import MessageBuilder
from evita_ros.topics.typestore import new_message
from logs.recording import TOWN, analysed, found
from support import Cruiser, make_scenario, make_task

AT_RED = [("red_light", 13)]
ENGAGED = say.operation_mode(-1)


@pytest.fixture
def judged(tmp_path, road):
    numbers = itertools.count()

    def judge(*cars, road=road, **settings):
        bags = [write_bag(tmp_path / f"car_{next(numbers)}", messages) for messages in cars]
        return analysed(*bags, road=road, **settings)

    return judge


def causes(result):
    return [(one.step, one.cause.kind, one.cause.id) for one in result.outcome.interactions]


def test_the_real_bag_needs_no_flags_and_what_it_lacks_is_not_judged(evita, real_data):
    summary = evita(f"analyze {real_data}/autoware/bag_ego_trajectory.db3 --json").json
    (row,) = summary["drives"]
    assert (row["format"], row["duration"], row["left_out"]) == ("autoware", 53.2, [])
    assert (summary["total_findings"], summary["total_collisions"]) == (0, None)
    assert row["not_judged"]["interactions"] == "needs /planning/trajectory"
    assert row["not_judged"]["collision"] == "needs /perception/object_recognition/objects"
    assert "harsh_braking" not in row["not_judged"]


@pytest.mark.parametrize("release", [2022, 2024, 2025])
def test_a_run_as_one_bag_for_each_car_gives_the_findings_of_the_run(tmp_path, release):
    lanes = {name: i for i, name in read_map(TOWN).source_ids.items()}
    town, settings = read_map(share_folder() / "maps/town.xml"), RunSettings(**say.SIZE)
    ways = (("east_in_1", 55, "west_out_1"), ("south_in_1", 62.1, "north_out_1"))
    tasks = (make_task(lanes[f"lights_{a}"], s, 10, (lanes[f"lights_{b}"], 30)) for a, s, b in ways)
    trace = drive(town, make_scenario(*tasks), Cruiser, settings)
    expected = analyse(town, trace, settings).findings
    assert [one.kind for one in expected] == ["red_light", "collision"]
    result = analysed(*say.write_run(tmp_path, trace, town, release), road=town)
    for ours, theirs in zip(result.outcome.findings, expected, strict=True):
        assert (ours.signature, ours.step) == (theirs.signature, theirs.step)
        assert ours.vehicles == theirs.vehicles
        assert (ours.x, ours.y) == pytest.approx((theirs.x, theirs.y), abs=0.01)
    assert list(result.outcome.not_judged) == ["no_route"]
    assert not result.warnings


def test_a_collision_is_timed_by_the_vehicles_size_and_names_the_uuid(evita, tmp_path):
    write_bag(tmp_path / "car", crashing(old=True), "sqlite3")
    (finding,) = evita("analyze car --json").json["findings"]
    assert (finding["kind"], finding["seconds"]) == ("collision", 1.2)
    assert finding["perceived_ids"] == [say.uuid_of(7).hex]
    assert f"(id {say.uuid_of(7).hex[:8]})" in evita("analyze car").out
    (finding,) = evita("analyze car --set vehicle_length=7 --json").json["findings"]
    assert finding["seconds"] == 1.0
    evita("analyze car --set vehicle_length=1.05").assert_refused("rear_overhang")


def test_results_are_kept_and_an_incident_is_cut_from_them(evita, tmp_path, map_file):
    write_bag(tmp_path / "car", [say.route(0, [APPROACH], (80.0, LANE)), *crashing()])
    line = f"analyze car --map {map_file.parent} --out results --json"
    assert [evita(line).json["skipped_scenarios"] for _ in range(2)] == [0, 1]
    assert evita("incident results --signature collision --to cut").status == 0
    (file,) = (tmp_path / "cut").glob("*-*.yaml")
    assert "4.89" in file.read_text()


@pytest.mark.parametrize(
    ("shape", "step"),
    [
        ({"type": 1, "dimensions": {"x": 2.0}}, 13),
        ({"type": 2, "footprint": {"points": [{"x": -4.0, "y": -1.0}, {"x": -3.0, "y": 1.0}]}}, 10),
        ({"label": 11}, None),
    ],
)
def test_cylinders_polygons_and_what_can_be_driven_under(judged, shape, step):
    thing = say.thing(7, 17.5, LANE, **shape)
    result = judged(driving(2, each=lambda t, _: [say.objects(t, thing)]))
    assert found(result) == [("collision", step)] * bool(step)


@pytest.mark.parametrize(
    ("lamps", "lanes", "is_run"),
    [
        ([(RED, CIRCLE)], [], True),
        ([(RED, 0, 0)], [], True),
        ([(AMBER, CIRCLE)], [], False),
        ([(RED, CIRCLE, 3)], [], False),
        ([(RED, CIRCLE), (GREEN, CIRCLE, 1)], [], True),
        ([(RED, CIRCLE), (GREEN, LEFT_ARROW)], [APPROACH, STRAIGHT, EXIT], True),
        ([(RED, CIRCLE), (GREEN, UP_ARROW)], [APPROACH, STRAIGHT, EXIT], False),
        ([(RED, CIRCLE), (GREEN, LEFT_ARROW)], [APPROACH, LEFT_TURN], False),
        ([(GREEN, CIRCLE), (RED, LEFT_ARROW)], [APPROACH, LEFT_TURN], True),
        ([(RED, CIRCLE), (GREEN, LEFT_ARROW)], [], False),
    ],
)
def test_an_arrow_counts_for_the_way_that_the_route_takes(judged, lamps, lanes, is_run):
    assert found(judged(to_the_light(lamps, lanes))) == AT_RED * is_run


def test_one_cars_arrow_is_not_held_against_another(judged):
    lamps = [(RED, CIRCLE), (GREEN, UP_ARROW)]
    turning = driving(2, 40, each=lambda t, _: [say.lights(t, {LIGHT: lamps})])
    turning.append(say.route(0, [APPROACH, LEFT_TURN]))
    assert found(judged(turning, to_the_light(lamps, [APPROACH, STRAIGHT]))) == []


def test_the_oldest_lights_are_named_by_their_heads_of_which_the_surest_counts(judged):
    def shown(red):
        heads = {HEADS[0]: [(RED, CIRCLE, 2, red)], HEADS[1]: [(GREEN, CIRCLE, 2, 0.5)]}
        return driving(2, 85.7, each=lambda t, _: [say.lights(t, heads, 2022)])

    assert [found(judged(shown(red))) for red in (0.9, 0.1)] == [AT_RED, []]


def test_lights_of_another_map_are_not_judged(judged):
    result = judged(to_the_light([(RED, CIRCLE)], light=99))
    assert "Lanelet2 map" in str(result.outcome.not_judged["red_light"])


def test_a_map_with_only_latitudes_meets_poses_in_mgrs(judged, tmp_path):
    from lanelet2.core import BasicPoint3d
    from lanelet2.io import Origin
    from lanelet2.projection import UtmProjector

    utm = UtmProjector(Origin(35.9, 139.9), False, False)

    def on_earth(x, y):
        point = utm.reverse(BasicPoint3d(400_000 + x, 3_900_000 + y, 0))
        return f'lat="{point.lat!r}" lon="{point.lon!r}">'

    (tmp_path / "earth.osm").write_text(junction_map(on_earth).text)
    road = read_map(tmp_path / "earth.osm")
    assert found(judged(to_the_light([(RED, CIRCLE)]), road=road)) == AT_RED
    assert found(judged(crashing(), road=road))[-1] == ("collision", 12)


PARKED, WALKER = say.thing(7, 70.0, LANE), say.thing(8, 62.0, 9.0, label=7, size=(0.5, 0.5))
BEYOND = say.thing(9, 90.0, LANE)


@pytest.mark.parametrize(
    ("module", "factor", "kind", "uuid"),
    [
        ("run_out", say.factor(say.STOP, unsafe=[say.uuid_of(8)]), "pedestrian", None),
        ("obstacle_cruise", say.factor(say.NONE, (30.0, LANE)), "vehicle", None),
        ("obstacle_stop", say.factor(say.STOP, unsafe=[None]), "obstacle", "point cloud"),
        ("run_out", say.factor(say.STOP, unsafe=[say.uuid_of(5)]), "obstacle", say.uuid_of(5).hex),
        ("goal_planner", say.factor(say.STOP), None, None),
        ("lane_change_left", say.factor(say.STOP, safe=[say.uuid_of(7)]), None, None),
    ],
)
def test_a_factor_gives_the_cause_of_an_interaction(judged, module, factor, kind, uuid):
    reason = lambda time: [say.factors(time, module, factor)]  # noqa: E731
    result = judged(braking_for(reason, BEYOND, WALKER, PARKED))
    number = {"pedestrian": 3, "vehicle": 4}.get(kind)  # in the order in which they were seen
    assert causes(result) == [(10, kind, uuid or number)] * bool(kind)


def test_a_stop_for_a_light_is_matched_to_its_line(judged, road):
    reason = lambda t: [say.factors(t, "traffic_light", say.factor(say.STOP, (LINE - 5, LANE)))]  # noqa: E731
    messages = braking_for(reason, stop=LINE - 5)
    assert causes(judged(messages)) == [(10, "light", road.stop_lines[0].id)]
    assert causes(judged(messages, road=None)) == [(10, "light", "traffic_light")]


def test_with_no_factors_the_element_is_the_nearest(judged):
    result = judged(braking_for(lambda _: [], say.thing(7, 12.0, 8.0)))
    assert causes(result) == [(10, "vehicle", 2)]
    assert any("nearest" in str(note) for note in result.notes)


def test_a_plan_that_comes_late_is_timed_from_where_the_car_was_at_its_stamp(judged):
    def each(time, x):
        late = time + (0.45 if round(time * 10) % 4 else 0.01)
        return [say.objects(time, near), say.trajectory(time, ahead(x))._replace(time=late)]

    near = say.thing(7, 10.0, 8.0)
    result = judged(driving(2, each=each))
    assert (causes(result), "interactions" in result.outcome.not_judged) == ([], False)


@pytest.mark.parametrize(
    ("more", "is_needless"),
    [
        ([], False),
        ([say.control_mode(0)], False),
        ([say.operation_mode(-1), say.control_mode(0), say.route_state(-1, say.SET)], True),
        ([say.operation_mode(-1, mode=1), say.operation_mode(8)], False),
        ([say.control_mode(0, mode=4), say.operation_mode(0.1), say.control_mode(8)], False),
        ([ENGAGED, say.route_state(-1, say.SET), say.route_state(1, say.ARRIVED)], False),
        ([ENGAGED, say.route(-1, [APPROACH], (21.0, LANE))], False),
    ],
)
def test_a_car_may_stand_until_it_is_engaged_and_after_it_has_arrived(judged, more, is_needless):
    kinds = [kind for kind, _ in found(judged(standing(5, *more), standstill_time=3))]
    assert kinds == ["needless_standstill"] * is_needless


@pytest.mark.parametrize(("more", "count"), [([], 1), ([say.route(0.5, [APPROACH])], 0)])
def test_with_no_operation_mode_a_car_must_go_on_once_it_has_set_off(judged, more, count):
    rolling = driving(0.3, 19.8, 0.5, since=-0.4)
    result = judged([*rolling, *standing(5, say.control_mode(-0.4), *more)], standstill_time=3)
    assert [kind for kind, _ in found(result)].count("needless_standstill") == count
    assert any("until it first moves" in str(note) for note in result.notes)


@pytest.mark.parametrize("mode", [say.operation_mode(-1, mode=1), say.control_mode(0)])
def test_a_request_that_fails_before_the_car_is_engaged_is_noted_and_not_judged(judged, mode):
    states = [say.route_state(0.51, say.ROUTING), say.route_state(0.52, say.UNSET)]
    later = [say.route_state(5, say.ROUTING), say.route_state(5.1, say.SET), say.operation_mode(6)]
    result = judged(standing(7, mode, *states, *later))
    assert found(result) == []
    assert "while Autoware is engaged" in str(result.outcome.not_judged["no_route"])
    assert any("1 of its requests for a route failed" in str(note) for note in result.notes)


def test_a_failed_request_and_an_emergency_are_found_though_planning_is_silent(judged):
    states = [say.route_state(0.51, say.ROUTING), say.route_state(0.52, say.UNSET)]
    result = judged([*driving(4, 20, 0.0), ENGAGED, *states])
    assert found(result) == [("no_route", 36)]
    assert "mrm_state" in str(result.outcome.not_judged["emergency_stop"])
    result = judged([*driving(2), say.mrm_state(0), say.mrm_state(0.95, 2)])
    assert found(result) == [("emergency_stop", 10)]
    assert "route_state" in str(result.outcome.not_judged["no_route"])


def two_cars():
    """The second runs into the first, which it knows by a UUID and which does not see it."""
    first = say.thing(7, 16.0 + say.AXLE, LANE, size=(4.5, 2.0))
    return driving(3, 16.0, 0.0), driving(3, each=lambda t, _: [say.objects(t, first)])


def test_bags_that_are_named_and_overlap_in_time_are_one_scene(evita, tmp_path):
    for name, messages in zip("bac", (*two_cars(), driving(1, since=100)), strict=True):
        write_bag(tmp_path / "day" / name, messages, "sqlite3" if name == "a" else "mcap")

    def scenes(line):
        summary = evita(f"analyze {line} --workers 1 --json").json
        files = (row["files"] for row in summary["drives"])
        return ["".join(parts[0].split("/")[-2] for parts in one) for one in files], summary

    names, summary = scenes("day/b day/c day/a/a_0.db3")
    assert sorted(names) == ["ba", "c"]
    (finding,) = summary["findings"]
    assert (finding["vehicles"], finding["perceived_ids"]) == ([1, 2], [])
    assert scenes("day --merge")[0] == ["ab", "c"]
    names, summary = scenes("day")
    assert names == ["a", "b", "c"]
    assert any("--merge" in warning for warning in summary["warnings"])


def test_cars_in_namespaces_of_one_bag_are_one_scene(evita, tmp_path):
    cars = zip(("/one", "/two"), two_cars(), strict=True)
    write_bag(tmp_path / "both", [m._replace(topic=n + m.topic) for n, its in cars for m in its])
    summary = evita("analyze both --json").json
    assert summary["findings"][0]["vehicles"] == [1, 2]
    assert any("vehicle 2 is /two" in note for note in summary["drives"][0]["notes"])
    write_bag(tmp_path / "third", driving(1, 50))
    evita("analyze both third").assert_refused("several vehicles")


def test_other_names_can_be_remapped_and_our_own_names_make_it_our_bag(evita, tmp_path):
    renamed = {"/localization/kinematic_state": "/odom"}
    messages = [one._replace(topic=renamed.get(one.topic, one.topic)) for one in crashing()]
    write_bag(tmp_path / "car", messages)
    evita("analyze car").assert_refused("/localization/kinematic_state")
    for name, expected in (("/localization/kinematic_state", "autoware"), ("/av1/odometry", "bag")):
        summary = evita(f"analyze car --remap /odom:={name} --json").json
        assert summary["drives"][0]["format"] == expected


def test_a_plan_under_its_old_name_too_counts_once(judged):
    def each(time, x):
        other = say.trajectory(time, ahead(x, 5.0), old=True)._replace(time=time + 0.07)
        return [say.objects(time, near), say.trajectory(time, ahead(x)), *[other] * (time == 1)]

    near = say.thing(7, 10.0, 8.0)
    assert causes(judged(driving(2, each=each))) == []


def test_what_cannot_be_used_is_told_and_not_judged(judged):
    def each(time, x):
        other_type = say.lights(time, {})._replace(topic="/planning/route")
        return [
            say.objects(time, say.thing(7, 2.0), frame="base_link"),
            say.trajectory(time, [(x, math.nan, 0.0, 1.0)]),
            other_type,
        ]

    result = judged([*driving(2, each=each), say.odometry(0.55, math.inf)])
    lost = " ".join(map(str, result.warnings))
    assert "21 of the messages on /perception/object_recognition/objects" in lost
    assert [word for word in ("base_link", "/trajectory", "pose is not") if word not in lost] == []
    assert any("/planning/route was passed over" in str(note) for note in result.notes)
    assert {"collision", "interactions"} <= result.outcome.not_judged.keys()


def test_a_clock_that_goes_back_is_warned_of(judged):
    again = [one._replace(time=one.time + 3) for one in driving(2)]
    assert "clock goes back" in str(judged([*driving(2), *again]).warnings[0])


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_that_is_cut_off_is_still_autowares(tmp_path, storage):
    bag = write_bag(tmp_path / "car", driving(200 if storage == "mcap" else 20), storage)
    (bag / "metadata.yaml").unlink(missing_ok=True)
    (file,) = bag.iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 9 // 10])
    assert [one.log_format for one in find_drives([bag], merge=False)[0]] == ["autoware"]


def test_the_monitor_behind_a_replay_is_told_what_the_bag_lacks(tmp_path, map_file):
    """Without that, it would take the road for empty and the standstill for needless."""
    bag = write_bag(tmp_path / "car", [m for m in standing(5, ENGAGED) if "objects" not in m.topic])
    settings = load_log_settings(None, {"standstill_time": 3})
    (piece,) = playlist([bag], settings, road=str(map_file))
    assert Need.PERCEPTION in piece.lacks

    def verdict(lacks):
        builder, assembler = MessageBuilder(new_message), Assembler()
        posts = builder.open(piece.map_file)
        posts += itertools.chain(*builder.tell(1, piece.thresholds, piece.trace, lacks))
        judge = Judge(new_message, pytest.fail, {})
        events = (event for post in posts for event in assembler.add(post.name, post.message))
        return [post for event in events for post in judge.take(event)][-1].message

    assert (verdict(piece.lacks).findings, verdict({}).findings) == (0, 1)
    assert "collision" in verdict(piece.lacks).not_judged
