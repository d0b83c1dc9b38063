"""Judges the assembler's events as they come, and words the results as messages."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass

from evita_ros.analysis.data_faults import MotionCheck
from evita_ros.analysis.monitor import NEEDS, Monitor, with_lacks
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.user_oracles import failures_told_to
from evita_ros.core.needs import Need, in_words
from evita_ros.core.road import RoadMap
from evita_ros.errors import InputError
from evita_ros.topics import encoding, table
from evita_ros.topics.events import Began, Ended, Event, Gap, Stepped
from evita_ros.topics.facts import ScenarioInfo
from evita_ros.topics.message_builder import Post


@dataclass(slots=True)
class _Counts:
    """The fields of a Verdict that have these names."""

    judged_steps: int = 0
    incomplete_steps: int = 0
    interactions: int = 0
    findings: int = 0


class Judge:
    """`overrides` replace a scenario's own thresholds. `road` serves where no map is published.

    Only `overrides` can name oracles. One that fails is left out for the rest of its scenario.
    """

    def __init__(
        self,
        new: encoding.New,
        warn: Callable[[str], None],
        overrides: Mapping[str, object],
        road: RoadMap | None = None,
        warn_of_oracle: Callable[[str], None] | None = None,
    ) -> None:
        self._new, self._warn, self._overrides, self._road = new, warn, overrides, road
        self._warn_of_oracle = warn_of_oracle or warn
        self._monitor: Monitor | None = None
        self._failed_oracles: dict[str, str] = {}
        self._refusal = ""
        self._lacks: dict[Need, str] = {}
        self._counts = _Counts()
        self._motion = MotionCheck()

    @property
    def not_judged(self) -> dict[str, str]:
        """Of the latest scenario, so far."""
        if self._refusal:
            return dict.fromkeys(NEEDS, self._refusal)
        if self._monitor is None:
            return {}
        return in_words(with_lacks(self._monitor.not_judged, self._lacks)) | self._failed_oracles

    def take(self, event: Event) -> list[Post]:
        match event:
            case Began():
                self._begin(event)
            case Gap():
                self._counts.incomplete_steps += event.last_step - event.first_step + 1
            case Stepped():
                return list(self._judge(event))
            case Ended():
                return [self._verdict(event)]
        return []

    def _begin(self, event: Began) -> None:
        info, road = event.info, self._road
        self._monitor, self._refusal, self._counts = None, "", _Counts()
        self._failed_oracles, self._motion, self._lacks = {}, MotionCheck(), info.lacks
        if not info.run:
            self._warn(
                f"Scenario {info.number} was not announced on {table.SCENARIO.name()}: "
                "it is judged with no routes, and by default thresholds where none are configured."
            )
        try:
            road = event.map_file.road() if event.map_file else road
        except InputError as error:
            self._warn(f"The published map is not used: {error}")
        try:
            self._monitor = self._new_monitor(road, info.thresholds(self._overrides), info)
        except InputError as error:
            self._refusal = "its thresholds are invalid"
            self._warn(f"Not judged: {error}")

    def _new_monitor(
        self, road: RoadMap | None, settings: AnalysisSettings, info: ScenarioInfo
    ) -> Monitor:
        def leave_out(kind: str, why: str) -> None:
            self._failed_oracles[kind] = why
            self._warn_of_oracle(f"Scenario {info.number} goes on without {kind}: {why}")

        try:
            with failures_told_to(leave_out):
                return Monitor(road, settings, info.routes, self._motion)
        except InputError as error:
            leave_out("oracle", str(error))
            built_in = settings.model_copy(update={"oracle": None})
            return Monitor(road, built_in, info.routes, self._motion)

    def _judge(self, event: Stepped) -> Iterator[Post]:
        if self._monitor is None:
            return
        info, stamp = event.info, event.info.stamp(event.frame.step)
        known = len(self._motion.faults)
        interactions, findings = self._monitor.feed(event.frame)
        if findings and self._lacks:
            findings = [one for one in findings if one.kind not in with_lacks({}, self._lacks)]
        for fault in self._motion.faults[known:]:
            self._warn(
                f"Faulty data in scenario {info.number}: {fault}. It is not judged meanwhile."
            )
        self._counts.incomplete_steps += bool(self._motion.distrusted)
        self._counts.judged_steps += 1
        self._counts.interactions += len(interactions)
        self._counts.findings += len(findings)
        for interaction in interactions:
            message = encoding.interaction_message(self._new, info, interaction)
            yield Post(table.INTERACTIONS, None, stamp, message)
        for finding in findings:
            message = encoding.finding_message(self._new, info, finding)
            yield Post(table.FINDINGS, None, stamp, message)

    def _verdict(self, event: Ended) -> Post:
        not_judged = self.not_judged
        message = self._new(
            table.VERDICTS.type,
            **encoding.placing(self._new, event.info, event.last_step),
            **asdict(self._counts),
            not_judged=list(not_judged),
            reasons=list(not_judged.values()),
        )
        return Post(table.VERDICTS, None, event.info.stamp(event.last_step), message)
