"""The numbers in explanations are those of the trace, in meetings drawn by chance."""

import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from analysis.faulty import town
from evita_ros.analysis.monitor import analyse
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.triage.explanation import explain
from evita_ros.triage.rss.settings import RssSettings
from support import straight_road
from triage.claims import Reader, untruths
from triage.rss_scenes import during, mover, played, walker

ROAD = straight_road(lanes=3, length=600)
AT_LIGHTS = (9, 22, 7), (13, 27, 2), (5, 18, 14)
AT_SIGNS = (45, 50, 3), (4, 54, 48), (47, 51), (47, 52, 3)


def pedal(chance):
    start = chance.uniform(0, 4)
    return during(start, start + chance.uniform(0.5, 4), chance.choice([0, 0, 2, -2, -5, -8]))


def on_a_road(chance):
    def car(lane, s, sides):
        drift = during(start := chance.uniform(0, 2), start + 3.5, chance.choice(sides))
        return mover(ROAD, (lane,), s, chance.uniform(3, 20), pedal(chance), drift)

    cars = car(1, 30, [0]), car(2, chance.uniform(15, 60), [0, -1]), car(1, 70, [0, 0, 1])
    return ROAD, played(*cars, steps=60)


def in_a_junction(chance):
    ways, time = chance.choice([AT_LIGHTS, AT_SIGNS]), chance.uniform(2.5, 4)
    speeds = [chance.uniform(4, 13) for _ in range(2)]
    users = [
        mover(town(), way, 88 - speed * time + chance.uniform(-8, 8), speed, pedal(chance))
        for way, speed in zip(chance.sample(ways[:3], 2), speeds, strict=True)
    ]
    if chance.random() < 0.3:
        users.append(walker(12.25, chance.uniform(-8, -4), math.pi / 2, appears=time - 1))
    lights = {light: chance.choice(["red", "green"]) for light in (64, 66, 67)}
    return town(), played(*users, steps=70, lights=lambda _: lights)


def read(scene, seeds):
    checked, untrue = Counter(), []
    for seed in seeds:
        road, trace = scene(random.Random(seed))
        outcome = analyse(road, trace, AnalysisSettings())
        untrue += [f"seed {seed}, {text}" for text in untruths(road, trace, outcome, checked)]
    return untrue, checked


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 100), marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("scene", "own_claims"), [(on_a_road, {"gap", "drift"}), (in_a_junction, {"red_light"})]
)
def test_every_number_is_true(scene, own_claims, seeds):
    untrue, checked = read(scene, seeds)
    assert untrue == []
    assert {"speed", "course", "too_short", "harshness", "impact", *own_claims} <= checked.keys()


@pytest.mark.parametrize(
    ("true", "false", "claim"),
    [
        ("vehicle 1 at 10.0 m/s", "vehicle 1 at 10.2 m/s", "speed"),
        ("where 22.7 m was safe", "where 12.7 m was safe", "too_short"),
        ("still drove at 10.0", "still drove at 9.0", "steady_course"),
        ("at 0.0 m/s", "at 0 km/h", "a speed that was not checked"),
    ],
)
def test_a_false_number_is_noticed(true, false, claim):
    trace = played(mover(ROAD, (1,), 10, 10), mover(ROAD, (1,), 64.5, 0))
    outcome = analyse(ROAD, trace, AnalysisSettings())
    told = explain(ROAD, trace, outcome, outcome.findings[0], RssSettings())
    told = replace(told, responsibility=[one.replace(true, false) for one in told.responsibility])
    (untrue,) = Reader(trace, outcome, outcome.findings[0], told).untruths()
    assert untrue.startswith(f"{claim}:")
