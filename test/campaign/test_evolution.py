"""The order in which a search's scenarios are submitted and its results handed on."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from evita_ros import Settings, SetupError
from evita_ros.campaign.evolution import evolve
from evita_ros.campaign.loop import new_search, suited_to_map
from evita_ros.maps.reading import find_map, read_map_file
from evita_ros.results.trace_quota import ANY_TRACE
from evita_ros.run.execution import Result
from evita_ros.run.pool import Deferred
from support import make_outcome

EMPTY_STORE = SimpleNamespace(summary=SimpleNamespace(executed_scenarios=0), trace_quota=ANY_TRACE)


def records_from(submit):
    path = find_map("highway")
    map_file = read_map_file(path)
    settings = Settings(algorithm="random", scenarios=4, population_size=2, max_vehicles=2)
    settings = suited_to_map(settings, path, map_file)
    pool = SimpleNamespace(submit=lambda scenario, _: submit(Result(scenario, make_outcome())))
    results = evolve(new_search(map_file.road, settings), pool, settings, EMPTY_STORE, ())
    return (record.id for record, _ in results)


def test_idle_workers_get_the_next_generation_before_the_last_is_stored():
    submitted = []

    def at_once(result):
        submitted.append(future := Future())
        future.set_result(result)
        return future

    assert [(i, len(submitted)) for i in records_from(at_once)] == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_a_lone_slot_hands_each_result_on_before_it_runs_the_next():
    done = []
    records = records_from(lambda result: Deferred(lambda: done.append(result) or result))
    assert [(i, len(done)) for i in records] == [(1, 1), (2, 2), (3, 3), (4, 4)]


def test_a_result_is_not_lost_to_the_failure_of_the_next():
    futures = [Future(), Future()]
    futures[0].set_exception(SetupError("no worker"))

    def first_works(result):
        if not (future := futures.pop()).done():
            future.set_result(result)
        return future

    records = records_from(first_works)
    assert next(records) == 1
    with pytest.raises(SetupError, match="no worker"):
        next(records)


def test_a_generation_is_not_lost_if_the_next_cannot_be_submitted():
    futures = [Future(), Future()]

    def two_only(result):
        (future := futures.pop()).set_result(result)
        return future

    records = records_from(two_only)
    assert [next(records), next(records)] == [1, 2]
    with pytest.raises(IndexError):
        next(records)
