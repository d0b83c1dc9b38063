"""Shrinking, near variants and scripted cars, for vehicles with a `start_step`."""

from pathlib import Path

import pytest

from evita_ros.planners import PLANNERS
from evita_ros.results.store import open_store
from evita_ros.triage.variants import varied_record
from support import Cruiser
from triage.commanding import car, stored


class Eager(Cruiser):
    """Blind, and speeds up to 8 m/s."""

    def acceleration(self, seen):
        return 2.0 if seen.ego.speed < 7.99 else 0.0


@pytest.fixture(autouse=True)
def _eager(monkeypatch):
    monkeypatch.setitem(PLANNERS, "eager", Eager)


def late(vehicle, lane, s, step):
    return car(vehicle, lane, s, 0) | {"start_step": step}


def shrunk_tasks(evita):
    result = evita("shrink run 1 --json").json[0]
    with open_store(Path("run")) as store:
        return result, store.record(result["scenario"]).scenario.avs


def test_a_delay_that_the_failure_needs_is_kept_and_rounded(evita):
    stored(evita, [car(1, 2, 5, 8), late(2, 2, 80, 113), late(3, 1, 30, 7)], planner="eager")
    result, tasks = shrunk_tasks(evita)
    assert result["seconds_after"] < 4 < 8 < result["seconds_before"]
    assert (list(tasks), tasks[1].start_step, tasks[2].speed) == ([1, 2], 0, 0)
    assert tasks[2].start_step in (50, 60)


def test_a_delay_that_it_does_not_need_goes(evita):
    stored(evita, [car(1, 2, 5, 15), late(2, 2, 45, 13)], planner="eager")
    _, tasks = shrunk_tasks(evita)
    assert [task.start_step for task in tasks.values()] == [0, 0]


def test_a_wait_that_all_share_goes_also_where_cars_must_start_at_rest(evita, monkeypatch):
    monkeypatch.setattr("evita_ros.triage.shrink.with_later_start", lambda *_: ())
    stored(evita, [late(1, 2, 10, 43), late(2, 2, 30, 103)], planner="eager")
    _, tasks = shrunk_tasks(evita)
    assert [task.start_step for task in tasks.values()] == [0, 60]


def test_a_near_variant_moves_the_delay_and_gives_no_speed(evita):
    stored(evita, [car(1, 2, 5, 8), late(2, 2, 80, 113)], planner="eager")
    with open_store(Path("run")) as store:
        variants = [varied_record(store, 1, number).scenario.avs for number in range(1, 21)]
    assert {(tasks[1].start_step, tasks[2].speed) for tasks in variants} == {(0, 0)}
    steps = {tasks[2].start_step for tasks in variants}
    assert len(steps) > 3
    assert steps <= set(range(108, 119))
    answer = evita("check run --planner careful --variants 2 --workers 1 --json")
    *_, group = answer._replace(status=0).json["groups"]
    assert (group["variants_run"], group["state"]) == (2, "not_reproduced")  # it never sets off


def test_a_scripted_car_waits_as_long_as_its_vehicle(evita):
    stored(evita, [car(1, 2, 5, 8), late(2, 2, 80, 113)], planner="eager")
    told = " ".join(evita("explain run 1").out.split())
    assert told.startswith("collision@road-1:standing+straight, scenario 1, 8.9 s")
    assert "vehicle 1 fails in the same way, at 8.9 s" in told
