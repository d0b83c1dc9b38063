import gc
import json
import math
import random
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from evita_ros.core.plan import Decision
from evita_ros.maps.reading import bundled_maps
from evita_ros.topics import table
from evita_ros.topics.assembler import MOST_OPEN_STEPS, PATIENCE, Assembler
from evita_ros.topics.encoding import header, odometry_message
from evita_ros.topics.events import Began, Ended, Gap, Stepped
from evita_ros.topics.facts import STEP_NS, MapData
from evita_ros.topics.typestore import new_message
from support import make_frame, make_state, make_trace, straight_plan
from telling import contents, foreign, pile_up, told

SEEDS = range(10)
LATER = PATIENCE + 1


def feed(assembler, posts, now=0.0):
    return [event for post in posts for event in assembler.add(post.name, post.message, now)]


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def frames(events):
    return [contents(event.frame) for event in of(Stepped, events)]


def expected(*traces):
    return [contents(frame) for trace in traces for frame in trace.frames]


def step_of(post):
    return getattr(post.message, "step", None)


def changed(post, **fields):
    return post._replace(message=replace(post.message, **fields))


def jumbled(posts, rng, reach):
    """No message moves by more than `reach` places."""
    places = [index + rng.uniform(0, reach) for index in range(len(posts))]
    return [posts[index] for index in np.argsort(places)]


def test_the_sample_has_wrecks_an_arrival_and_a_time_out():
    endings = [drive.ending for drive in pile_up().drives]
    assert endings == ["collided", "collided", "arrived", "timed_out"]


def test_scenarios_come_back_bit_for_bit_with_no_time_out():
    file = MapData.of(bundled_maps()["highway"])
    assembler = Assembler()
    events = feed(assembler, told(pile_up(), pile_up(), map_file=file))

    assert frames(events) == expected(pile_up(), pile_up())
    assert [(e.info.number, e.map_file, e.info.routes) for e in of(Began, events)] == [
        (number, file, pile_up().routes) for number in (1, 2)
    ]
    assert [event.drives for event in of(Ended, events)] == [pile_up().drives] * 2
    assert (of(Gap, events), assembler.drops.total(), assembler.finish()) == ([], 0, [])


def test_a_step_closes_with_its_last_plan():
    assembler = Assembler()
    closers = [
        (post.topic, post.vehicle, step_of(post) - event.frame.step)
        for post in told(pile_up())
        for event in of(Stepped, feed(assembler, [post]))
    ]
    assert set(closers) == {(table.PLANNING, 4, 0)}


@pytest.mark.parametrize("seed", SEEDS)
def test_reordered_and_repeated_messages_change_nothing(seed):
    rng = random.Random(seed)
    posts = told(pile_up(), pile_up(), map_file=MapData.of(bundled_maps()["highway"]))
    posts += rng.sample(posts, 200)
    posts = jumbled(sorted(posts, key=lambda post: post.stamp), rng, reach=300)
    assembler = Assembler()
    events = feed(assembler, posts)

    assert frames(events) == expected(pile_up(), pile_up())
    assert [bool(event.map_file) for event in of(Began, events)] == [True, True]
    assert (len(of(Ended, events)), of(Gap, events)) == (2, [])
    assert assembler.drops["repeated"] > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_each_missing_message_is_reported_and_harms_only_its_step(seed):
    posts = told(pile_up())
    needed = [post for post in posts if post.topic in (table.PLANNING, table.OBSTACLES)]
    lost = random.Random(seed).sample(needed, 6)
    kept = [post for post in posts if not any(post is each for each in lost)]
    assembler = Assembler()
    early = feed(assembler, kept)
    events = early + assembler.poll(PATIENCE - 0.1)
    assert len(frames(events)) == min(map(step_of, lost))

    events += assembler.poll(PATIENCE)
    reported = {(gap.first_step, name) for gap in of(Gap, events) for name in gap.topics}
    assert reported == {(step_of(post), post.name) for post in lost}
    pairs = zip(frames(events), expected(pile_up()), strict=True)
    assert {got[0] for got, sent in pairs if got != sent} <= set(map(step_of, lost))

    assert feed(assembler, [post for post in lost if step_of(post)], LATER) == []
    assert assembler.drops["late"] == sum(step_of(post) > 0 for post in lost)


def test_whole_steps_that_are_missing_are_one_gap():
    assembler = Assembler()
    events = feed(assembler, [p for p in told(pile_up()) if step_of(p) not in (5, 6, 7)])
    events += assembler.poll(LATER)
    assert list(map(str, of(Gap, events))) == ["scenario 1, steps 5 to 7: nothing came"]
    assert len(frames(events)) == 28


def test_steps_that_the_source_leaves_out_are_no_gap():
    trace = replace(pile_up(), frames=[*pile_up().frames[3:9], *pile_up().frames[20:]])
    events = feed(Assembler(), told(trace))
    assert (frames(events), of(Gap, events)) == (expected(trace), [])


def test_a_lost_end_holds_the_next_scenario_up_only_for_a_while():
    posts = told(pile_up(), pile_up())
    posts.remove(next(p for p in posts if getattr(p.message, "has_ended", False)))
    assembler = Assembler()
    events = feed(assembler, posts) + assembler.poll(LATER)
    assert frames(events) == expected(pile_up(), pile_up())
    assert [event.was_announced for event in of(Ended, events)] == [False, True]


def test_a_scenario_whose_map_never_comes_is_judged_without():
    _map, *posts = told(pile_up(), map_file=MapData.of(bundled_maps()["highway"]))
    assembler = Assembler()
    assert feed(assembler, posts) == []
    events = assembler.poll(LATER)
    assert (events[0].map_file, frames(events)) == (None, expected(pile_up()))


def test_a_second_campaign_may_use_the_same_numbers():
    assembler = Assembler()
    events = feed(assembler, told(pile_up())[:-100] + told(pile_up()))
    assert frames(events)[-31:] == expected(pile_up())
    assert [event.was_announced for event in of(Ended, events)] == [False, True]


@pytest.mark.parametrize("select", [list, foreign])
def test_a_source_that_starts_again_after_a_silence_is_judged_again(select):
    assembler, posts = Assembler(), select(told(pile_up()))
    events = feed(assembler, posts) + assembler.poll(LATER)
    events += feed(assembler, posts, 2 * LATER) + assembler.finish()
    assert frames(events) == expected(pile_up(), pile_up())


@pytest.mark.parametrize("stray", [{"step": 4_000_000}, {"scenario": 99}])
def test_a_stray_message_from_the_future_does_not_derail_a_running_scenario(stray):
    posts = told(pile_up())
    posts.insert(30, changed(next(p for p in posts if p.topic is table.PLANNING), **stray))
    assembler = Assembler()
    events = [e for k, post in enumerate(posts) for e in feed(assembler, [post], k * PATIENCE / 99)]
    assert frames(events)[:31] == expected(pile_up())


@pytest.mark.parametrize(
    "fields",
    [{"x": np.full(31, math.nan)}, {"x": np.zeros(2)}, {"times": np.linspace(0, 1e15, 31)}],
)
def test_a_plan_that_is_nonsense_is_counted_and_its_step_goes_on(fields):
    posts = told(pile_up())
    index = next(k for k, post in enumerate(posts) if post.name == "/av4/planning")
    posts[index] = changed(posts[index], **fields)
    assembler = Assembler()
    events = feed(assembler, posts) + assembler.finish()
    assert (assembler.drops["invalid"], assembler.last_invalid[:13]) == (1, "/av4/planning")
    assert frames(events)[1:] == expected(pile_up())[1:]


@pytest.mark.parametrize("text", ["{", "[1]", "[" * 100_000], ids=len)
def test_settings_that_are_no_json_object_are_invalid(text):
    assembler = Assembler()
    assert feed(assembler, [changed(told(pile_up())[0], settings_json=text)]) == []
    assert assembler.drops["invalid"] == 1


def test_thresholds_of_a_later_version_are_passed_over():
    settings = json.dumps({"cumulative_threshold": 3, "harsh_braking": 2, "unheard_of": 1})
    (began,) = feed(Assembler(), [changed(told(pile_up())[0], settings_json=settings)])
    thresholds = began.info.thresholds({"harsh_braking": 5})
    assert (thresholds.cumulative_threshold, thresholds.harsh_braking) == (3, 5)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_vehicles_own_topics_are_enough(seed):
    posts = jumbled(foreign(told(pile_up())), random.Random(seed), reach=20)
    events = [event for _, event in in_real_time(Assembler(patience=0.5), posts)]
    assert (frames(events), of(Gap, events)) == (expected(pile_up()), [])


def cruise(steps, vehicles=(1, 2), first=None):
    """`first` has the step at which a vehicle appears."""

    def frame(step):
        present = [i for i in vehicles if step >= (first or {}).get(i, 0)]
        states = [make_state(i, x=step, y=20 * i, speed=10) for i in present]
        return make_frame(step, *states, plans={s.id: straight_plan(s, step) for s in states})

    return make_trace(*map(frame, range(steps)))


def in_real_time(assembler, posts):
    """Each event with the step that was being sent when it came."""
    for post in posts:
        for event in feed(assembler, [post], post.stamp / 1e9):
            yield (post.stamp - posts[0].stamp) // STEP_NS, event


def test_a_vehicle_is_found_when_it_appears():
    trace = cruise(90, first={2: 70})
    events = [event for _, event in in_real_time(Assembler(), foreign(told(trace)))]
    # Nothing says that the step in which it is first heard should wait for it.
    assert frames(events)[71:] == expected(trace)[71:]


def test_odometry_that_trails_a_vehicles_last_step_does_not_bring_it_back():
    posts = foreign(told(pile_up()))
    last = [post for post in posts if post.name == "/av3/odometry"][-1]
    posts.remove(last)
    posts.insert(next(k for k, p in enumerate(posts) if p.stamp > last.stamp), last)
    events = [event for _, event in in_real_time(Assembler(patience=0.5), posts)]
    assert (frames(events), of(Gap, events)) == (expected(pile_up()), [])


@pytest.mark.parametrize("has_perception", [True, False])
def test_the_first_step_gives_perception_a_second_to_show_itself(has_perception):
    start, *posts = told(cruise(5))
    first = [post for post in posts if post.topic in (table.PLANNING, table.ODOMETRY)]
    rest = [post for post in posts if post.topic in (table.OBSTACLES, table.TRAFFIC_LIGHTS)]
    assembler = Assembler()
    assert frames(feed(assembler, [changed(start, has_world=False), *first])) == []
    events = feed(assembler, rest) if has_perception else assembler.poll(1.0)
    assert (len(frames(events)), of(Gap, events), assembler.drops.total()) == (5, [], 0)


def test_a_silent_vehicle_is_reported_and_then_no_longer_waited_for():
    posts = [p for p in foreign(told(cruise(150))) if p.vehicle == 1 or p.stamp < 70 * STEP_NS]
    timed = list(in_real_time(Assembler(), posts))
    (gap,) = of(Gap, [event for _, event in timed])
    assert (gap.first_step, "/av2/planning" in gap.topics) == (60, True)
    delays = [sent - event.frame.step for sent, event in timed if isinstance(event, Stepped)]
    assert (len(delays), delays[60], delays[-1]) == (150, 10 * PATIENCE, 0)


@pytest.mark.parametrize("is_last_marked", [True, False])
def test_of_a_faster_planners_plans_each_steps_last_is_judged(is_last_marked):
    posts = []
    for post in told(cruise(10)):
        if post.topic is table.PLANNING:
            earlier = header(new_message, post.stamp - STEP_NS // 2)
            posts.append(changed(post, header=earlier, x=post.message.x + 9, may_be_replaced=True))
        is_unmarked = post.topic is table.PLANNING and not is_last_marked
        posts.append(changed(post, may_be_replaced=True) if is_unmarked else post)
    events = feed(Assembler(), posts)
    assert frames(events) == expected(cruise(10))[: 10 if is_last_marked else 9]


def test_a_step_waits_for_the_perception_of_its_own_instant():
    posts = told(cruise(1))
    final = next(post for post in posts if post.topic is table.OBSTACLES)
    earlier = header(new_message, final.stamp - STEP_NS // 2)
    posts[posts.index(final)] = changed(final, header=earlier, ego=replace(final.message.ego, x=-1))
    assembler = Assembler()
    assert frames(feed(assembler, posts)) == []
    assert frames(feed(assembler, [final])) == expected(cruise(1))


def test_odometry_alone_at_its_own_rate_is_placed_by_its_stamp():
    assembler, epoch, events = Assembler(), 1_700_000_000 * 10**9, []
    for time in np.arange(0, 1.0, 0.007):
        state = make_state(
            7, x=3 * time * math.cos(2), y=3 * time * math.sin(2), heading=2, speed=3
        )
        message = odometry_message(new_message, state, epoch + round(time * 1e9))
        events += assembler.add("/av7/odometry", message, time)
    events += assembler.poll(LATER)
    boxes = [event.frame.vehicles[7].box for event in of(Stepped, events)]
    way = 0.3 * np.arange(len(boxes))
    assert len(boxes) >= 10
    assert np.allclose(boxes, [(s * math.cos(2), s * math.sin(2), 2, 4.508, 1.61) for s in way])


def test_perception_ids_become_the_vehicles_and_a_clash_is_kept_apart():
    state = make_state(1, speed=10)
    decisions = (Decision("follow", "vehicle", 502), Decision("yield", "pedestrian", 2))
    plan = replace(straight_plan(state), decisions=(*decisions, Decision("stop", "light", 2)))
    frame = make_frame(0, state, make_state(2, x=20), plans={1: plan})
    start, *posts = told(make_trace(frame))
    members = [replace(each, perception_id=500 + each.id) for each in start.message.vehicles]
    posts = [changed(start, has_world=False, vehicles=members), *foreign(posts)]
    for post in (post for post in posts if post.topic is table.OBSTACLES):
        (other,) = post.message.obstacles
        post.message.obstacles = [
            replace(other, id=500 + other.id),
            replace(other, id=2, kind="pedestrian"),
        ]
    (stepped,) = of(Stepped, feed(Assembler(), posts))

    ((walker, seen),) = stepped.frame.others.items()
    assert (seen.kind, seen.id, list(stepped.frame.vehicles)) == ("pedestrian", walker, [1, 2])
    assert [decision.id for decision in stepped.frame.plans[1].decisions] == [2, walker, 2]
    assert walker not in (1, 2)


FLOODS = {
    "steps that never become whole": lambda post, k: (post.name, replace(post.message, step=k)),
    "scenarios": lambda post, k: (post.name, replace(post.message, scenario=k + 2)),
    "vehicles": lambda post, k: (f"/av{k % 4000}/planning", post.message),
    "vehicles of many steps": lambda post, k: (
        f"/av{k % 99}/planning",
        replace(post.message, step=k),
    ),
}


@pytest.mark.parametrize("flood", FLOODS)
def test_memory_is_bounded_though_no_time_passes(flood):
    start, *posts = told(cruise(1))
    plan = next(post for post in posts if post.topic is table.PLANNING)
    assembler, sizes = Assembler(), []
    feed(assembler, [start])
    for k in range(4000):
        table.find_topic(f"/av{k}/planning")  # its cache is bounded, and not the assembler's
    tracemalloc.start()
    try:
        for part in range(2):
            for k in range(1000 * part, 1000 * (part + 1)):
                assembler.add(*FLOODS[flood](plan, k))
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert assembler.open_steps <= MOST_OPEN_STEPS
    assert sizes[1] < 1.2 * sizes[0]
