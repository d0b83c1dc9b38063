"""Fit a search's settings to its ODD, and refuse an ODD that leaves nothing to search."""

import math
from collections.abc import Iterator

from evita_ros.core.road import RoadMap
from evita_ros.core.scenario import FASTEST_START, MOST_PEDESTRIANS, MOST_VEHICLES
from evita_ros.errors import InputError
from evita_ros.search.domain import Domain
from evita_ros.search.road_facts import NOTHING, lane_facts
from evita_ros.search.settings import SearchSettings
from evita_ros.search.validity import fastest_in_sight
from evita_ros.suites.attributes import ATTRIBUTES
from evita_ros.suites.values import Span
from evita_ros.suites.wording import worded

_UNKNOWN_NOTE = "It is unknown whether the scenarios are inside the ODD's "


def narrowed_to_odd(road: RoadMap, settings: SearchSettings) -> dict[str, float]:
    """The settings that the ODD changes. Raises InputError for one that contradicts it."""
    domain, changes = Domain(road, settings.suite.odd), dict[str, float]()
    constrained = domain.odd.allowed
    if "vehicles" in constrained and settings.max_humans:
        keys = ("max_vehicles", "max_humans")
        changes |= _shared(domain, settings, "vehicles", keys, "min_vehicles")
    elif "vehicles" in constrained:
        keys = ("min_vehicles", "max_vehicles")
        low, high = _fitted(domain, settings, "vehicles", keys, Span(1, MOST_VEHICLES))
        changes |= {"min_vehicles": int(low), "max_vehicles": int(high)}
    if "pedestrians" in constrained and settings.max_walkers:
        changes |= _shared(domain, settings, "pedestrians", ("max_pedestrians", "max_walkers"))
    elif "pedestrians" in constrained:
        every = Span(0, MOST_PEDESTRIANS)
        _, high = _fitted(domain, settings, "pedestrians", ("", "max_pedestrians"), every)
        changes["max_pedestrians"] = int(high)
    if "speed" in constrained:
        keys = ("min_speed", "max_speed")
        valid = _fitted(domain, settings, "speed", keys, Span(0, FASTEST_START))
        changes |= dict(zip(keys, map(float, valid), strict=True))
        changes |= _start_speeds(domain, settings, valid)
    if "visibility" in constrained and (visibility := _visibility(domain, settings)):
        changes["visibility"] = visibility
    return changes


def _fitted(
    domain: Domain, settings: SearchSettings, attribute: str, keys: tuple[str, str], every: Span
) -> Span:
    """What the two settings and the ODD all allow. If that is nothing, the defaults give way."""
    now = Span(getattr(settings, keys[0], every.low), getattr(settings, keys[1]))
    if parts := domain.spans(attribute, *now):
        return Span(parts[0].low, parts[-1].high)
    given = [key for key in keys if key in settings.model_fields_set]
    low = now.low if keys[0] in given else every.low
    high = now.high if keys[1] in given else every.high
    if parts := domain.spans(attribute, low, high):
        # An ODD with no upper end should not fill the map.
        is_open = domain.spans(attribute)[-1].high == math.inf and keys[1] not in given
        most = min(parts[-1].low + now.high - now.low, high) if is_open else parts[-1].high
        return Span(parts[0].low, most)
    if domain.spans(attribute, *every):
        raise _contradiction(domain, settings, attribute, *given)
    possible = worded(every, ATTRIBUTES[attribute].unit)
    raise InputError(f"{_rule(domain, attribute)}, but a scenario can only have {possible}")


def _shared(
    domain: Domain, settings: SearchSettings, attribute: str, keys: tuple[str, str], least: str = ""
) -> dict[str, float]:
    """The ODD bounds the sum of two kinds, and there is to be at least one of the second."""
    low, (first, second) = getattr(settings, least, 0), (getattr(settings, key) for key in keys)
    if not (parts := domain.spans(attribute, low + 1, first + second)):
        is_too_many = bool(least and domain.spans(attribute, 0, low))
        raise _contradiction(
            domain, settings, attribute, least if is_too_many else keys[0], keys[1]
        )
    high = int(parts[-1].high)
    return {keys[0]: min(first, high - 1), keys[1]: min(second, high - low)}


def _start_speeds(domain: Domain, settings: SearchSettings, valid: Span) -> dict[str, float]:
    """As with `min_speed` and `max_speed`, the defaults follow and others must lie between."""
    keys = ("min_start_speed", "max_start_speed")
    for key in settings.model_fields_set.intersection(keys):
        speed = getattr(settings, key)
        has_followed = speed in (settings.min_speed, settings.max_speed)
        if not (has_followed or valid.low <= speed <= valid.high):
            raise _contradiction(domain, settings, "speed", key)
    low, high = max(settings.min_start_speed, valid.low), min(settings.max_start_speed, valid.high)
    return dict(zip(keys, map(float, (low, high) if low <= high else valid), strict=True))


def _visibility(domain: Domain, settings: SearchSettings) -> float | None:
    """The worst case. Nobody can drive blind, so a range that reaches to 0 gives its other end."""
    if settings.visibility is not None:
        if not domain.allows("visibility", settings.visibility):
            raise _contradiction(domain, settings, "visibility", "visibility")
        return settings.visibility
    ends = [end for span in domain.spans("visibility") for end in span if end > 0.01]
    if not ends:
        raise InputError(f"{_rule(domain, 'visibility')}, in which nobody can drive")
    return ends[0] if math.isfinite(ends[0]) else None


def _rule(domain: Domain, attribute: str) -> str:
    allowed = worded(domain.odd.allowed[attribute], ATTRIBUTES[attribute].unit)
    return f"the ODD allows only {attribute} {allowed}"


def _contradiction(
    domain: Domain, settings: SearchSettings, attribute: str, *keys: str
) -> InputError:
    values = " and ".join(f"{key} is {getattr(settings, key):g}" for key in keys)
    return InputError(f"{_rule(domain, attribute)}, but {values}")


def check_odd(road: RoadMap, settings: SearchSettings) -> None:
    """Raises InputError if one attribute leaves nothing on this map. `settings` are narrowed."""
    domain = Domain(road, settings.suite.odd)
    for attribute, cause in _obstacles(road, settings, domain):
        raise InputError(f"{road.name}: {_rule(domain, attribute)}, but {cause}")


def _obstacles(
    road: RoadMap, settings: SearchSettings, domain: Domain
) -> Iterator[tuple[str, str]]:
    streets = [i for i, lane in road.lanes.items() if not lane.is_in_junction] or list(road.lanes)
    for name in domain.road_attributes:
        facts = {fact for lane in road.lanes for fact in lane_facts(road, lane, name)}
        if not any(domain.allows_lane(lane, name) for lane in streets):
            numbers = [fact for fact in facts if isinstance(fact, int | float)]
            found = Span(min(numbers), max(numbers)) if numbers else frozenset(map(str, facts))
            gap = ", and none of them is in that range" if domain.odd.within(name, found) else ""
            yield name, f"the map's lanes have {worded(found, ATTRIBUTES[name].unit)}{gap}"
        if name in NOTHING and not any(domain.allows(name, f) for f in (*facts, NOTHING[name])):
            yield name, "the map has none"
    if not (domain.allows("pedestrians", 0) or settings.max_walkers):
        if not road.crosswalks:
            yield "pedestrians", "the map has no crosswalk, and max_walkers is 0"
        if not domain.allows("crosswalks", "present"):
            yield (
                "pedestrians",
                "with no max_walkers they walk only on crosswalks, which it excludes",
            )
    if "speed" in domain.odd.allowed:
        usable = [road.lanes[i] for i in streets if i not in domain.closed_lanes]
        limits = [lane.speed_limit or settings.default_speed_limit for lane in usable]
        if limits and settings.min_speed > max(limits) + 1e-6:
            limit = worded(max(limits), "m/s")
            yield "speed", f"no lane's limit, or default_speed_limit for it, is above {limit}"
        if settings.min_speed > (fair := fastest_in_sight(settings, settings.vehicle_length)):
            cause = f"at a visibility of {settings.visibility:g} m no start above"
            yield "speed", f"{cause} {worded(fair, 'm/s')} can stop in sight"


def odd_notes(road: RoadMap, settings: SearchSettings) -> list[str]:
    """One note on all that the ODD constrains, and that is not simulated, measured or declared."""
    suite = settings.suite
    domain = Domain(road, suite.odd)
    usable = [lane for lane in road.lanes if lane not in domain.closed_lanes]
    known = {"visibility", "speed", "vehicles", "pedestrians"} | {
        name
        for name in domain.road_attributes
        if not any(None in lane_facts(road, lane, name) for lane in usable)
    }
    for name, value in suite.source.items():
        if suite.odd.within(name, value) == (value,):
            known.add(name)
    if not (unknown := [name for name in suite.odd.allowed if name not in known]):
        return []
    cause = "the simulation and the map do not say. Its file's `source` block can declare them."
    return [f"{_UNKNOWN_NOTE}{', '.join(unknown)}: {cause}"]
