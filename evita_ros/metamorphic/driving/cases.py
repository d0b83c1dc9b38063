"""Algorithms 1 and 2 for planners: each scenario of a campaign is a source."""

import functools
import hashlib
import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from evita_ros import user_code
from evita_ros.config.settings import Settings
from evita_ros.core.scenario import Scenario
from evita_ros.errors import DiskFullError, EvitaError, InputError, StoppedError
from evita_ros.metamorphic.admission import insist_on_inside
from evita_ros.metamorphic.driving import changes
from evita_ros.metamorphic.driving.changes import CHANGES, Setup
from evita_ros.metamorphic.driving.difference import (
    difference_in_words,
    distance_between,
    failure_in_words,
    has_anyone_moved,
)
from evita_ros.metamorphic.driving.pictures import draw_pair
from evita_ros.metamorphic.driving.reaction import REACTION, reaction_check
from evita_ros.metamorphic.driving.roads import moved
from evita_ros.metamorphic.driving.runs import Driven, Driver
from evita_ros.metamorphic.parameters import candidates, id_of, seed_for
from evita_ros.metamorphic.results import (
    Case,
    Check,
    Event,
    Noise,
    Omission,
    Rejection,
    Response,
    Trial,
    Verdict,
)
from evita_ros.metamorphic.samples import Parameters, RejectedError
from evita_ros.results.campaign_store import CampaignStore, open_campaign
from evita_ros.run.odd import membership_of
from evita_ros.run.replay import replay_settings, vanished_files
from evita_ros.scenarios.stored import stored_form
from evita_ros.suites.odd import Membership
from evita_ros.suites.suite import Suite, Transformation

_RELATION = "trajectory"
_DAYLIGHT = {"time_of_day": frozenset({"day"})}  # the simulator has no darkness
_NOISE_RUNS = 5  # before a violation is counted; one alone would miss every other exact tie


def describe(folder: Path, planner: str | None, every: int) -> tuple[str, int]:
    """The subject's name, and how many scenarios will be tried. Raises InputError."""
    with open_campaign(folder) as store:
        return _settings(store, planner).driver, len(_numbers(store, every))


def driving_events(
    folder: Path,
    suite: Suite,
    planner: str | None,
    seed: int,
    every: int,
    stop: threading.Event | None = None,
) -> Generator[Event, None, None]:
    """Closing it ends its workers. Raises InputError, before any event, if it cannot begin."""
    if _RELATION not in suite.relations or not _for_planners(suite):
        raise InputError(
            f"for a campaign, the suite needs the relation {_RELATION} and one of the "
            f"transformations {', '.join(CHANGES)}"
        )
    if REACTION not in suite.relations and any(t.kind == "obstacle" for t in suite.transformations):
        raise InputError(f"the transformation obstacle needs the relation {REACTION}")
    with open_campaign(folder) as store:
        settings, numbers = _settings(store, planner), _numbers(store, every)
        files = user_code.read_files(settings.sources, vanished_files(store))
        store.require_trust(settings, files)
        with Driver(settings, files, stop) as driver:
            tester = _Tester(store, settings, suite, driver, seed)
            for number in numbers:
                setup = changes.source_of(store.road, store.record(number).scenario)
                yield from tester.events(f"scenario {number}", setup)


def _settings(store: CampaignStore, planner: str | None) -> Settings:
    chosen = replay_settings(store, {} if planner is None else {"planner": planner})
    if chosen.has_apollo:
        raise InputError(
            f"{store.folder} was driven by Apollo, which cannot be given a mirrored or moved map; "
            "name another planner, or use another campaign"
        )
    return store.settings.model_copy(update=dict(chosen))


def _numbers(store: CampaignStore, every: int) -> range:
    return range(1, store.summary.executed_scenarios + 1, every)


def _for_planners(suite: Suite) -> list[Transformation]:
    return [one for one in suite.transformations if one.kind in CHANGES]


@dataclass(slots=True)
class _Source:
    """`noise` has the distance of each run with no real change; None where a planner failed."""

    name: str
    setup: Setup
    driven: Driven
    noise: list[float | None] = field(default_factory=list)


class _Tester:
    def __init__(
        self, store: CampaignStore, settings: Settings, suite: Suite, driver: Driver, seed: int
    ) -> None:
        self._settings, self._suite, self._driver, self._seed = settings, suite, driver, seed
        self._tolerance = suite.relations[_RELATION]["tolerance"]
        road, self._map_digest = store.road, hashlib.sha256(store.map_path.read_bytes()).hexdigest()
        motions = [changes.nudge(road, number) for number in range(_NOISE_RUNS)]
        self._nudged = [(motion, moved(road, motion)) for motion in motions]
        driver.keep_ready(road)
        driver.keep_ready(self._nudged[0][1])

    def events(self, name: str, setup: Setup) -> Iterator[Event]:
        if (membership := self._membership(setup)).status != "inside":
            yield Omission(source=name, kind=membership.status, reason=membership.reason)
            return
        try:
            source = _Source(name, setup, self._driver.drive(setup))
            if failure := source.driven.failure:
                reason = f"the source cannot be driven to its end. {failure_in_words(failure)}"
                yield Omission(source=name, kind="error", reason=reason)
                return
            self._measure_noise(source)
        except EvitaError as error:
            yield _omission(error, name)
            return
        yield Noise(_RELATION, source.noise[0], self._tolerance, "m")
        for transformation in _for_planners(self._suite):
            for draw in range(transformation.draws):
                try:
                    yield from self._attempts(source, transformation, draw)
                except EvitaError as error:
                    yield _omission(error, name, transformation.name)

    def _membership(self, setup: Setup) -> Membership:
        """By the suite's ODD or, if it has none, by the campaign's."""
        judge = functools.partial(membership_of, setup.road, setup.scenario, self._settings)
        declared = {**self._settings.suite.source, **self._suite.source}
        if self._suite.odd.allowed:
            return judge(self._suite.odd, {**_DAYLIGHT, **declared})
        membership = judge(self._settings.suite.odd, declared)
        # The campaign has let in what it could not know, and has warned of it.
        return membership if membership.status == "outside" else Membership("inside")

    def _attempts(
        self, source: _Source, transformation: Transformation, draw: int
    ) -> Iterator[Event]:
        suite, name, change = self._suite, transformation.name, CHANGES[transformation.kind]
        first_seed = seed_for(self._seed, source.name, name, draw)
        reason = "no parameters lie within the ODD"
        for parameters, seed in candidates(transformation, suite.odd, first_seed, suite.attempts):
            try:
                random = np.random.default_rng(seed)
                follow_up = change(source.setup, self._settings, parameters, random)
                insist_on_inside(self._membership(follow_up))
            except RejectedError as error:
                reason = str(error)
                yield Rejection(name, reason)
            else:
                yield (trial := self._trial(source, follow_up, transformation, parameters, seed))
                if follow_up.obstacle is not None and trial.case.verdict != "inconclusive":
                    (check,) = trial.case.checks
                    has_reacted = check.verdict == "passed" or check.relation != REACTION
                    demand = (transformation.kind, has_reacted)
                    yield Response("planner", not has_reacted, cause="certain", demands=(demand,))
                return
        yield Omission(source=source.name, kind="exhausted", reason=reason, transformation=name)

    def _trial(
        self,
        source: _Source,
        follow_up: Setup,
        transformation: Transformation,
        parameters: Parameters,
        seed: int,
    ) -> Trial:
        driven = self._driver.drive(follow_up)
        check = self._check(source, driven, transformation.kind)
        scenario = _without_planners(source.setup.scenario)
        recipe = (self._map_digest, stored_form(scenario), transformation.kind, parameters, seed)
        case = Case(
            id=id_of(*recipe),
            source=source.name,
            sensor="planner",
            frame=None,
            transformation=transformation.name,
            kind=transformation.kind,
            parameters={**parameters, **follow_up.drawn},
            seed=seed,
            verdict=check.verdict,
            checks=(check,),
        )
        return Trial(case, functools.partial(draw_pair, source.setup, source.driven, driven))

    def _check(self, source: _Source, driven: Driven, kind: str) -> Check:
        if driven.obstacle and not driven.failure:
            return reaction_check(source.driven, driven, self._suite.relations[REACTION]["least"])
        distance = distance_between(source.driven, driven)
        detail = difference_in_words(source.driven, driven, self._tolerance)
        verdict: Verdict = "passed"
        if distance is None or distance > self._tolerance:
            # Noise is of rounding and of seeds, and the identity changes neither.
            doubt = "" if kind == "identity" else self._excuse(source, distance)
            verdict, detail = (
                ("inconclusive", f"{detail} {doubt}") if doubt else ("violation", detail)
            )
        elif not has_anyone_moved(source.driven, self._tolerance):
            verdict, detail = "inconclusive", "It could not have failed, as no vehicle moves."
        return Check(
            relation=_RELATION,
            verdict=verdict,
            distance=distance,
            tolerance=self._tolerance,
            noise=max((one for one in source.noise if one is not None), default=None),
            unit="m",
            detail=detail,
        )

    def _excuse(self, source: _Source, distance: float | None) -> str:
        while not (doubt := self._doubt(source, distance)) and len(source.noise) < _NOISE_RUNS:
            self._measure_noise(source)
        return doubt

    def _doubt(self, source: _Source, distance: float | None) -> str:
        """Only a failure excuses a failure. A gap's size says little, as closed loops amplify."""
        if None in source.noise:
            return "A planner also fails with no real change."
        largest = max(one for one in source.noise if one is not None)
        if distance is not None and largest > self._tolerance:
            return f"With no real change, a vehicle is {largest:.3g} m off."
        return ""

    def _measure_noise(self, source: _Source) -> None:
        number = len(source.noise)
        setup = changes.on_moved_map(source.setup, *self._nudged[number])
        if number:
            setup = changes.with_other_global_seed(setup, number)
        source.noise.append(distance_between(source.driven, self._driver.drive(setup)))


def _without_planners(scenario: Scenario) -> Scenario:
    return scenario.with_behaviours({i: replace(av, planner="") for i, av in scenario.avs.items()})


def _omission(error: EvitaError, source: str, transformation: str | None = None) -> Omission:
    if isinstance(error, DiskFullError | StoppedError):
        raise error
    return Omission(source=source, kind="error", reason=str(error), transformation=transformation)
