"""What an oracle is, and what it is shown."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.analysis.waiting import stuck_groups
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame
from evita_ros.core.vehicle import STEP

_CALM = 10  # steps that end an episode


@dataclass(eq=False, kw_only=True)
class JudgedScene:
    """One step. `before` is the step before, and is empty if that was not seen.

    `tracks` has the vehicles that are judged: not wrecks, nor those off the road.
    """

    road: RoadMap | None
    before: Frame
    frame: Frame
    tracks: Mapping[int, VehicleTrack]
    distrusted: Collection[int] = ()  # among the frame's others, as their poses are false

    @cached_property
    def standing(self) -> set[int]:
        return {i for i, track in self.tracks.items() if track.steps_stood}

    @cached_property
    def stuck_groups(self) -> list[tuple[int, ...]]:
        return stuck_groups(self.road, self.frame, self.tracks, self.standing) if self.road else []


class Oracle(ABC):
    """Judges one scenario, step by step. It is not run on a map that lacks what it needs.

    The defaults are those of a user's oracle.

    Attributes:
        severity: From 0 to 100. Groups are listed by it, the highest first.
        effect: A `fatal` finding ends a drive, and a `stuck` one keeps it from going on.
        blame: The vehicle's `own` fault, which `deed` then words; one that another road user may
            have forced; one that RSS decides `between` two; or `nobody`'s.
    """

    kind: ClassVar[str]
    needs: ClassVar[tuple[Need, ...]]
    severity: ClassVar[int] = 50
    effect: ClassVar[Literal["fatal", "stuck", "violation", "risk", "discomfort"]] = "risk"
    blame: ClassVar[Literal["own", "forceable", "between", "nobody"]] = "between"
    deed: ClassVar[str] = ""

    def __init__(self, settings: AnalysisSettings) -> None:
        self.settings = settings

    @abstractmethod
    def judge(self, scene: JudgedScene) -> Iterator[Finding]: ...

    def finding(self, scene: JudgedScene, detail: str, *vehicles: int) -> Finding:
        """At the first of the vehicles."""
        state, track = scene.frame.vehicles[vehicles[0]], scene.tracks.get(vehicles[0])
        if track and track.places:
            lane: int | None = track.places_on_route[0].lane.id
        else:
            lane = scene.road.nearest_lane(state.x, state.y, state.z) if scene.road else None
        return Finding(
            kind=self.kind,
            step=scene.frame.step,
            vehicles=vehicles,
            x=state.x,
            y=state.y,
            lane=lane,
            detail=detail,
        )


class Episodes:
    """Tells once when a vehicle has been at fault for `seconds` on end.

    The episode lasts until the vehicle is seen without fault for a second, so neither jitter nor a
    gap makes two of one.
    """

    def __init__(self, seconds: float) -> None:
        self._steps = round(seconds / STEP)
        self._faulty: dict[int, int] = {}
        self._calm: dict[int, int] = {}

    def begins(self, track: VehicleTrack, is_at_fault: bool) -> bool:
        if not (is_at_fault or self._calm or self._faulty):
            return False
        vehicle = track.id
        if vehicle in self._calm:
            self._calm[vehicle] = 0 if is_at_fault else self._calm[vehicle] + 1
            if self._calm[vehicle] >= _CALM:
                del self._calm[vehicle]
            return False
        earlier = self._faulty.pop(vehicle, 0)
        if not is_at_fault:
            return False
        if min(earlier, track.age) < self._steps:
            self._faulty[vehicle] = min(earlier, track.age) + 1
            return False
        self._calm[vehicle] = 0
        return True
