"""How the monitor fares, for /diagnostics."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from evita_ros.topics import table
from evita_ros.topics.events import Began, Ended, Event, Gap, Stepped

SILENCE = 2.0  # s without a plan
NOT_JUDGED = "not judged: "  # before a check's name, in a key
_DISCOVERY = 5.0  # s in which publishers are found
_DROPS = ("late", "repeated", "invalid")


class Report(NamedTuple):
    """A DiagnosticStatus. With no `problem` all is well."""

    name: str
    problem: str
    values: dict[str, str]


class Health:
    """Rates and the lag cover the time since the previous report; counts run from the start.

    Attributes:
        unheard: The vehicles' topics that are not listened to, and so have no rate.
    """

    def __init__(self, now: float) -> None:
        self.unheard: Collection[table.Topic] = ()
        self._began = self._since = now
        self._messages = Counter[str]()
        self._last_plan: dict[int, float] = {}
        self._departed: set[int] = set()
        self._lag = 0.0
        self._from_vehicles = self._steps = self._incomplete_steps = self._losses = 0
        self._last_gap = self._place = ""

    def hear(self, name: str, now: float, *, is_last: bool = False) -> None:
        self._messages[name] += 1
        topic, vehicle = table.find_topic(name) or (None, None)
        self._from_vehicles += vehicle is not None
        if vehicle is not None and is_last:
            self._departed.add(vehicle)
        if vehicle is not None and topic is table.PLANNING:
            self._last_plan[vehicle] = now

    def take(self, event: Event, now: float) -> None:
        """`now` is when the event had been dealt with."""
        match event:
            case Began():
                self._last_plan = dict.fromkeys(event.info.vehicles, now) | self._last_plan
            case Stepped():
                self._steps += 1
                self._place = f"scenario {event.info.number}, step {event.frame.step}"
                self._lag = max(self._lag, now - min(event.heard.values(), default=now))
            case Gap():
                self._incomplete_steps += event.last_step - event.first_step + 1
                self._last_gap = str(event)
            case Ended():
                self._last_plan, self._departed = {}, set()

    def is_deaf(self, now: float) -> bool:
        return not self._from_vehicles and now - self._began > _DISCOVERY

    def reports(
        self, now: float, drops: Mapping[str, int], last_invalid: str, not_judged: Mapping[str, str]
    ) -> list[Report]:
        seconds = max(now - self._since, 1e-3)
        losses = self._incomplete_steps + drops.get("late", 0) + drops.get("invalid", 0)
        values = {
            "last judged": self._place,
            "messages per second": f"{self._messages.total() / seconds:.1f}",
            "longest lag (ms)": f"{1000 * self._lag:.1f}",
            "messages from vehicles": str(self._from_vehicles),
            "judged steps": str(self._steps),
            "incomplete steps": str(self._incomplete_steps),
            **{f"{kind} messages": str(drops.get(kind, 0)) for kind in _DROPS},
            "last gap": self._last_gap,
            "last invalid message": last_invalid,
            **{f"{NOT_JUDGED}{kind}": reason for kind, reason in not_judged.items()},
        }
        problem = "messages were missing, late or invalid" if losses > self._losses else ""
        problem = "no vehicle has been heard" if self.is_deaf(now) else problem
        reports = [Report("monitor", problem, values)]
        for vehicle, heard in sorted(self._last_plan.items()):
            if vehicle not in self._departed:
                unheard = (table.DECISION, *self.unheard)
                names = (t.name(vehicle) for t in table.VEHICLE_TOPICS if t not in unheard)
                rates = {f"{n} (Hz)": f"{self._messages[n] / seconds:.1f}" for n in names}
                problem = f"silent for {now - heard:.0f} s" if now - heard > SILENCE else ""
                reports.append(Report(f"av{vehicle}", problem, rates))
        self._since, self._lag, self._losses = now, 0.0, losses
        self._messages.clear()
        return reports
