"""Ask the search, have its scenarios run, and tell it their outcomes, all in a fixed order."""

import functools
import math
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future

import numpy as np

from evita_ros.campaign.watcher import Watcher
from evita_ros.config.settings import Settings
from evita_ros.core.outcome import Outcome
from evita_ros.core.scenario import Scenario
from evita_ros.core.sketch import NO_SKETCH
from evita_ros.errors import InputError, SetupError, StoppedError
from evita_ros.results.campaign_store import CampaignStore
from evita_ros.results.record import Record
from evita_ros.results.trace_quota import TraceQuota
from evita_ros.run.execution import Result
from evita_ros.run.pool import Deferred, Pool
from evita_ros.search.contract import Algorithm, Candidate

_BATCH = 64
_OUTAGE = 20  # errors in a row


def evolve(
    search: Algorithm,
    pool: Pool,
    settings: Settings,
    store: CampaignStore,
    seeds: Sequence[int],
    watcher: Watcher | None = None,
) -> Iterator[tuple[Record, Result | None]]:
    """Those that `store` has come first, and have no result. `seeds` are the first scenarios'.

    A generation is bred when the one a fixed number before it is over, whatever the others are
    doing. So nothing depends on which worker finishes first.
    """
    told = deque[tuple[Record, Result]]()
    try:
        yield from _evolve(search, pool, settings, store, seeds, watcher, told)
    except Exception:
        yield from _emptied(told)  # they are finished, whatever has failed since
        raise


def _evolve(
    search: Algorithm,
    pool: Pool,
    settings: Settings,
    store: CampaignStore,
    seeds: Sequence[int],
    watcher: Watcher | None,
    told: deque[tuple[Record, Result]],
) -> Iterator[tuple[Record, Result | None]]:
    """`told` holds the results that the search knows, and that are not handed on yet."""
    stored, limit = store.summary.executed_scenarios, settings.scenario_limit or math.inf
    generations = deque[list[tuple[int, Candidate, Scenario, Future[Result] | None]]]()
    asked = 0
    while True:
        while (
            len(generations) * search.batch_size < settings.scenarios_at_once
            and asked < limit
            and (candidates := search.ask())
        ):
            numbered = {i: each for i, each in enumerate(candidates, asked + 1) if i <= limit}
            asked += len(numbered)
            scenarios = {
                i: genome.scenario(seeds[i - 1] if i <= len(seeds) else _seed(settings.seed, i))
                for i, (genome, *_) in numbered.items()
            }
            new = {i: scenario for i, scenario in scenarios.items() if i > stored}
            is_first = (asked - len(numbered)) % settings.population_size < search.batch_size
            shown = watcher if is_first or not pool.is_parallel else None
            pending = _submit(pool, new, store.trace_quota, shown)
            generations.append([(i, numbered[i], scenarios[i], pending.get(i)) for i in numbered])
        yield from _emptied(told)
        if not generations:
            return
        for number, candidate, scenario, future in generations.popleft():
            # Storing takes time, so it is put off to when there is something to wait for: a
            # result, or the next generation, which the workers can then be busy with.
            if not (future and future.done() and not future.exception()):
                yield from _emptied(told)
            if future is None:
                record = _recalled(store, number, scenario)
                search.tell(record.outcome, record.sketch or NO_SKETCH)
                yield record, None
                continue
            result = future.result()
            record = Record(
                id=number,
                scenario=result.scenario,
                attempts=candidate.attempts,
                unfair=dict(candidate.unfair),
                outcome=result.outcome,
                fitness=search.tell(result.outcome, result.sketch),
                sketch=result.sketch if search.learns else None,
                reached=result.reached,
            )
            told.append((record, result))


def _emptied(told: deque[tuple[Record, Result]]) -> Iterator[tuple[Record, Result]]:
    while told:
        yield told.popleft()


def _submit(
    pool: Pool, scenarios: Mapping[int, Scenario], quota: TraceQuota, watcher: Watcher | None
) -> dict[int, Future[Result]]:
    """By their ids."""
    numbers, futures = list(scenarios), dict[int, Future[Result]]()
    if watcher:
        for i in numbers[:1] if pool.is_parallel else numbers:
            futures[i] = Deferred(
                functools.partial(_watched, pool, i, scenarios[i], quota, watcher)
            )
    # The largest go first, so that no worker is left alone with one at the end. Only within a
    # batch, or the first result of a large generation might come last.
    in_order = sorted(numbers, key=lambda i: ((i - numbers[0]) // _BATCH, -len(scenarios[i].avs)))
    return futures | {i: pool.submit(scenarios[i], quota) for i in in_order if i not in futures}


def _watched(
    pool: Pool, number: int, scenario: Scenario, quota: TraceQuota, watcher: Watcher
) -> Result:
    watcher.expect(number, scenario)
    try:
        result = pool.execute(scenario, quota, watcher)
    except StoppedError as error:
        watcher.end(Outcome(error=str(error)))
        raise
    watcher.end(result.outcome)
    return result


def until_an_outage(
    results: Iterator[tuple[Record, Result | None]], stop: threading.Event
) -> Iterator[tuple[Record, Result | None]]:
    """Holds errors back until a scenario runs again, so that an outage uses up no campaign."""
    held = []
    for record, result in results:
        held.append((record, result))
        if not (result and record.outcome.error) or stop.is_set():
            yield from held
            held.clear()
        elif len(held) == _OUTAGE:
            raise SetupError(
                f"{_OUTAGE} scenarios in a row ended in an error. They are not stored, and "
                f"--resume tries them again. The last: {record.outcome.error}"
            )
    yield from held


def _recalled(store: CampaignStore, number: int, bred: Scenario) -> Record:
    record = store.record(number)
    instances = len(store.settings.apollo_vehicles(record.scenario))  # a fleet may shrink
    if record.scenario != store.settings.fitted(bred, instances):
        raise InputError(
            f"{store.folder} cannot be resumed here: the search now makes another scenario "
            f"{number}, as other versions of evita_ros, numpy or pymoo may, or another kind of "
            "CPU. --from starts a new campaign from its scenarios"
        )
    return record


def _seed(campaign_seed: int, number: int) -> int:
    return int(np.random.SeedSequence([campaign_seed, number]).generate_state(1)[0])
