"""The one analysis: fed frame by frame while driving, or with a whole trace afterwards."""

from collections.abc import Callable, Iterable
from typing import Protocol

from evita_ros.analysis.collision import CollisionOracle
from evita_ros.analysis.interactions import interactions_between
from evita_ros.analysis.off_road import OffRoadOracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.model.outcome import Finding, Interaction, Outcome
from evita_ros.model.road import RoadMap
from evita_ros.model.trace import Frame, Trace


class Oracle(Protocol):
    """Judges one scenario. At the first step, `before` is the frame itself."""

    def judge(self, before: Frame, frame: Frame, /) -> Iterable[Finding]: ...


ORACLES: tuple[Callable[[RoadMap], Oracle], ...] = (CollisionOracle, OffRoadOracle)


class Monitor:
    """Watches one scenario."""

    def __init__(self, road: RoadMap, settings: AnalysisSettings) -> None:
        self._settings = settings
        self._oracles = [new_oracle(road) for new_oracle in ORACLES]
        self._before: Frame | None = None
        self._collided: set[int] = set()

    def feed(self, frame: Frame) -> tuple[list[Interaction], list[Finding]]:
        """What is new in the next frame."""
        before, self._before = self._before or frame, frame
        findings = [found for oracle in self._oracles for found in oracle.judge(before, frame)]
        self._collided.update(i for found in findings if found.impact for i in found.vehicles)
        if before is frame:
            return [], findings
        interactions = interactions_between(before, frame, self._settings)
        return [found for found in interactions if found.vehicle not in self._collided], findings


def analyse(road: RoadMap, trace: Trace, settings: AnalysisSettings) -> Outcome:
    monitor = Monitor(road, settings)
    verdicts = [monitor.feed(frame) for frame in trace.frames]
    return Outcome(
        interactions=tuple(found for interactions, _ in verdicts for found in interactions),
        findings=tuple(found for _, findings in verdicts for found in findings),
        drives=trace.drives,
        checksums=tuple(frame.checksum() for frame in trace.frames),
    )
