"""Let only new, valid scenarios through to be run, and count all the others."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from evita_ros.errors import InputError
from evita_ros.search.breeding import Breeder
from evita_ros.search.contract import Attempts, Candidate, Genome
from evita_ros.search.placement import Placer
from evita_ros.search.region import EVERYWHERE
from evita_ros.search.validity import Rule, Validator

_PATIENCE = 200  # offspring in a row that may fail before the search gives up
_FIRST_TRIES = 12  # to fill the road, before a map counts as unusable
_CROSSWALK_TRIES = 50  # to find a scenario with the pedestrians that an ODD asks for
_NO_ROOM = {
    "human": "max_humans is {max_humans}, but no lane near the AVs has room for a {human_types}; "
    "cyclists keep off lanes with a limit of 80 km/h or more",
    "parked": "max_parked is {max_parked}, but nothing can park at a kerb, or where there is a way "
    "round it; block_lanes=true allows it in any lane",
    "walker": "max_walkers is {max_walkers}, but none could reach an AV's lane before the AV does",
}


class Admission:
    """Raises InputError if the map has no room for a valid scenario."""

    def __init__(self, breeder: Breeder) -> None:
        _check_room(breeder.placer)
        self._breeder = breeder
        self._seen: set[int] = set()
        self._included: list[Candidate] = []
        self._referee = None
        if not breeder.settings.fair_start:
            fair = breeder.settings.model_copy(update={"fair_start": True})
            self._referee = Validator(breeder.placer.road, fair)
        if not breeder.placer.domain.allows("pedestrians", 0):
            self._check_crosswalks()
        self._check_traffic()

    def _check_traffic(self) -> None:
        rng, breeder = np.random.default_rng(0), self._breeder
        missing = set(breeder.traffic.most)
        for _ in range(_FIRST_TRIES):
            if missing:
                missing -= {one.behaviour.kind for one in breeder.new(rng).others}
        if missing:
            cause = _NO_ROOM[min(missing)].format_map(dict(breeder.settings))
            raise InputError(f"{_where(breeder.placer)}: {cause}")

    def _check_crosswalks(self) -> None:
        rng, placer = np.random.default_rng(0), self._breeder.placer
        tries = (self._repaired(self._breeder.new(rng), rng) for _ in range(_CROSSWALK_TRIES))
        if all(map(self._broken_rules, tries)):
            raise InputError(
                f"{_where(placer)}: no route crosses a crosswalk{placer.domain.in_words}"
            )

    def include(self, genome: Genome) -> str | None:
        """The next generation begins with it, as it is. Says why not, if it cannot."""
        breeder, validator = self._breeder, self._breeder.placer.validator
        before = len(validator.given)
        if genome.given:
            validator.add_given(genome.avs)
            genome = breeder.traffic.excusing(genome)
        if refusal := self._refusal(genome):
            del validator.given[before:]
            return refusal
        self._included.append(self._candidate(genome, Attempts(total=1, valid=1)))
        breeder.origins += [genome] if genome.given else []
        return None

    def generation(
        self, offspring: Iterator[Genome], rng: np.random.Generator, size: int
    ) -> list[Candidate]:
        """It is short of `size` only if no more new ones can be found."""
        admitted, self._included = self._included, []
        missing = max(size - len(admitted), 0)
        return [*admitted, *islice(iter(lambda: self.admit(offspring, rng), None), missing)]

    def admit(self, offspring: Iterable[Genome], rng: np.random.Generator) -> Candidate | None:
        """The first of `offspring` that is valid, after repair if need be, and was never run."""
        attempts = Attempts()
        for born in islice(offspring, _PATIENCE):
            attempts.total += 1
            broken = self._broken_rules(born)
            for rule in broken:
                attempts.broken_rules[rule] = attempts.broken_rules.get(rule, 0) + 1
            genome = self._repaired(born, rng) if broken else born
            if broken and self._broken_rules(genome):
                continue
            attempts.valid += 1
            attempts.repaired += bool(broken)
            if self._is_new(genome := self._breeder.with_one_under_test(genome, rng)):
                return self._candidate(genome, attempts)
        return None

    def _candidate(self, genome: Genome, attempts: Attempts) -> Candidate:
        avs, unfair = genome.avs, {}
        for i, av in enumerate(avs):
            if self._referee and (rule := self._referee.fault(av, avs[:i] + avs[i + 1 :])):
                unfair[i + 1] = rule.value
        return Candidate(genome, attempts, unfair)

    def _repaired(self, genome: Genome, rng: np.random.Generator) -> Genome:
        genome = self._breeder.with_allowed_counts(self._breeder.repaired(genome, rng), rng)
        return self._breeder.traffic.repaired(genome, rng)

    def _refusal(self, genome: Genome) -> str | None:
        settings, count = self._breeder.settings, len(genome.avs)
        if not settings.min_vehicles <= count <= settings.max_vehicles:
            return (
                f"it has {count} vehicles, and min_vehicles to max_vehicles is "
                f"{settings.min_vehicles} to {settings.max_vehicles}"
            )
        if broken := self._broken_rules(genome):
            return f"it breaks the rule {' and '.join(broken)}"
        return None if self._is_new(genome) else "it repeats an earlier one"

    def _is_new(self, genome: Genome) -> bool:
        users = frozenset(genome.avs), *sorted(genome.pedestrians), frozenset(genome.others)
        key = hash((*users, genome.lights, genome.given))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _broken_rules(self, genome: Genome) -> list[str]:
        settings = self._breeder.settings
        rules = {rule for _, rule in self._breeder.placer.validator.faults(genome.avs)}
        rules = rules or self._breeder.traffic.broken_rules(genome)
        if not settings.min_vehicles <= len(genome.avs) <= settings.max_vehicles:
            rules.add(Rule.VEHICLE_COUNT)
        elif not self._breeder.placer.domain.allows_counts(genome.scenario(0)):
            rules.add(Rule.OUTSIDE_ODD)
        return sorted(rule.value for rule in rules)


def _where(placer: Placer) -> str:
    name = placer.road.name
    return name if placer.region == EVERYWHERE else f"{name}, region {placer.region}"


def _check_shapes(placer: Placer, rng: np.random.Generator) -> None:
    for shape in placer.shapes if len(placer.shapes) > 1 else ():
        if not any(placer.new_av((), rng, shape) for _ in range(_FIRST_TRIES)):
            raise InputError(f"{_where(placer)}: av_types has {shape}, which fits through no route")


def _check_room(placer: Placer) -> None:
    rng, settings, most = np.random.default_rng(0), placer.settings, 0
    for _ in range(_FIRST_TRIES):
        most = max(most, len(placer.filled((), settings.min_vehicles, rng)))
        if most == settings.min_vehicles:
            _check_shapes(placer, rng)
            return
    where, within = _where(placer), placer.domain.in_words
    if most:
        raise InputError(
            f"{where}: only {most} vehicles could be placed{within}, "
            f"and min_vehicles is {settings.min_vehicles}"
        )
    raise InputError(
        f"{where}: no drivable route{within}: none is wide enough for the vehicle, can be "
        f"driven at min_speed and is at least {settings.min_goal_distance:g} m long "
        f"(min_goal_distance), up to a goal {settings.goal_distance_to_end:g} m before its end"
    )
