"""The verdict on a whole run: that a subject's answers do not depend on its input."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from evita_ros.metamorphic.instant import NAMES
from evita_ros.metamorphic.results import Places, Response
from evita_ros.printable import counted
from evita_ros.suites.values import Sensor

_FEWEST = 3  # demands, or pictures that seem to show a vehicle, from which anything follows
_SHARE = 0.25  # of those: chance may meet fewer, and shadows may be taken for fewer
_ALIKE = 0.5  # the product of two layouts, under which they are of two scenes


@dataclass
class _Fixity:
    """Whether all that was found was in the same places, although the scenes differed."""

    firsts: dict[tuple[int, ...], Places] = field(default_factory=dict)
    has_varied: bool = False
    was_due_to_vary: bool = False

    def add(self, places: Places) -> None:
        if self.has_varied or not places.answers:
            return
        first = self.firsts.setdefault(places.size, places)
        self.has_varied = len(first.answers | places.answers) > 1
        self.was_due_to_vary |= places.has_stayed
        if first.layout is None:
            self.firsts[places.size] = places
        elif places.layout is not None:
            self.was_due_to_vary |= bool(first.layout @ places.layout < _ALIKE)


@dataclass
class _Evidence:
    fixity: _Fixity = field(default_factory=_Fixity)
    is_constant: bool = True
    is_empty: bool = True
    causes: Counter[str] = field(default_factory=Counter)
    demands: Counter[str] = field(default_factory=Counter)
    followed: int = 0
    uses: dict[str, bool] = field(default_factory=dict)


class Blindness:
    def __init__(self) -> None:
        self._sensors = defaultdict[Sensor, _Evidence](_Evidence)

    def add(self, response: Response) -> None:
        evidence = self._sensors[response.sensor]
        evidence.is_constant &= response.is_constant
        evidence.is_empty &= response.is_empty
        evidence.causes[response.cause] += 1
        evidence.demands.update(kind for kind, _ in response.demands)
        evidence.followed += sum(has_followed for _, has_followed in response.demands)
        if response.places:
            evidence.fixity.add(response.places)
        for part, is_used in response.uses:
            evidence.uses[part] = is_used or evidence.uses.get(part, False)

    def reasons(self) -> dict[str, str]:
        return {sensor: why for sensor, its in self._sensors.items() if (why := _why(sensor, its))}


def _why(sensor: Sensor, evidence: _Evidence) -> str:
    certain, traffic = evidence.causes["certain"], evidence.causes["traffic"]
    likely = evidence.causes["vehicle"] + traffic
    demands = evidence.demands.total()
    if evidence.is_constant and certain:
        if sensor == "planner":
            return f"It drove on unchanged into the obstacle in all {counted(demands, 'case')}."
        if not evidence.is_empty:
            return "It gave the same answer to every input, and to a blank one."
        if sensor == "camera":
            return "It found nothing in any input, although they show what it should find."
        return (
            "It found nothing in any input, although objects were in view. "
            "If it is meant to find only some classes, give it the attribute `labels`."
        )
    if evidence.is_empty and likely >= max(
        1 if traffic else _FEWEST, _SHARE * evidence.causes.total()
    ):
        return (
            f"It found nothing in any input, despite vehicles in {counted(likely, 'picture')}. "
            "If it is not meant to find vehicles, give it the attribute `labels`."
        )
    if evidence.fixity.was_due_to_vary and not evidence.fixity.has_varied:
        return (
            "Whenever it found anything, it gave the very same boxes, path or speeds, "
            "although the scenes differed or were moved."
        )
    if unused := [NAMES[part] for part, is_used in evidence.uses.items() if not is_used]:
        return (
            f"It does not use the {' or the '.join(unused)}: contradicting data from there "
            "changed its detections little or not at all, and did not make it much more uncertain, "
            "even with less from the other sensors. If that is meant, name the sensors that it "
            "uses in its attribute `sensor`."
        )
    # To fail one kind of change is a fault, but not blindness.
    if demands >= _FEWEST and len(evidence.demands) > 1 and evidence.followed < _SHARE * demands:
        return (
            f"Its answer followed {evidence.followed:,} of the {demands:,} changes that had to "
            "alter it, counting those of which it was uncertain."
        )
    return ""
