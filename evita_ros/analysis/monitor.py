"""The one analysis: fed frame by frame while driving, or with a whole trace afterwards."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from evita_ros.analysis.approaches import closest_gap
from evita_ros.analysis.circumstances import Circumstances
from evita_ros.analysis.data_faults import MotionCheck
from evita_ros.analysis.excuses import Excuses
from evita_ros.analysis.interactions import InteractionDetector
from evita_ros.analysis.needs import MET_BY_STEP, met_by_map
from evita_ros.analysis.oracle import JudgedScene
from evita_ros.analysis.oracles import ORACLES
from evita_ros.analysis.oracles.collision import CollisionOracle
from evita_ros.analysis.oracles.off_road import OffRoadOracle
from evita_ros.analysis.oracles.planner_failure import PlannerFailureOracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.analysis.user_oracles import user_oracles
from evita_ros.core.heights import Heights
from evita_ros.core.needs import Lack, Lacks, Need
from evita_ros.core.outcome import Finding, Interaction, Outcome
from evita_ros.core.plan import CRUISE
from evita_ros.core.road import RoadMap
from evita_ros.core.trace import Frame, Trace
from evita_ros.core.vehicle import VehicleState
from evita_ros.maps.side import with_side

_OF_DRIVING = [oracle for oracle in ORACLES.values() if oracle.effect != "fatal"]
"""Those that judge a vehicle which is whole and on the road."""

INTERACTIONS = "interactions"
NEEDS: Mapping[str, tuple[Need, ...]] = {
    INTERACTIONS: (Need.VEHICLES, Need.DRIVING, Need.PLANS),
    CollisionOracle.kind: (Need.VEHICLES, *CollisionOracle.needs),
    OffRoadOracle.kind: (Need.VEHICLES, *OffRoadOracle.needs),
    **{oracle.kind: (Need.VEHICLES, Need.DRIVING, *oracle.needs) for oracle in _OF_DRIVING},
}
_UNSEEN = Frame(step=-1, vehicles={}, plans={})
_BRIEF_GAP = 10  # steps
_LEAST_REACH = 40.0  # m of the way ahead in which the oracles look for stop lines


class Monitor:
    """Watches one scenario or one drive. Steps may be missing, and so may vehicles and plans.

    With a `motion_check`, a vehicle is not judged while that distrusts its poses.
    Road users get their heights from the map, unless what it is fed `is_placed`.
    """

    def __init__(
        self,
        road: RoadMap | None,
        settings: AnalysisSettings,
        routes: Mapping[int, tuple[int, ...]] | None = None,
        motion_check: MotionCheck | None = None,
        *,
        is_placed: bool = False,
    ) -> None:
        self._motion_check, self._interactions = motion_check, InteractionDetector(settings)
        road = road and with_side(road, settings.traffic_side)
        self._road, self._routes = road, routes or {}
        self._reach = max(settings.light_cause_range, settings.sign_cause_range, _LEAST_REACH)
        self._lacking = set(Need) - met_by_map(road)
        untested = set(settings.untested_vehicles)
        self._awaited = dict(MET_BY_STEP)
        self._awaited[Need.VEHICLES] = lambda frame, _: not untested.issuperset(frame.vehicles)
        self._collisions, self._off_road = CollisionOracle(settings), OffRoadOracle(settings)
        self._failures = PlannerFailureOracle(settings)
        possible = met_by_map(road).union(MET_BY_STEP)
        self._oracles = [new(settings) for new in _OF_DRIVING if possible.issuperset(new.needs)]
        self._oracles += user_oracles(settings)
        self._circumstances = Circumstances(road, self._routes)
        self._heights = (
            Heights(road, self._routes) if road and road.levels and not is_placed else None
        )
        self._excuses, self.excused = Excuses(road, settings), list[Finding]()
        self._before = _UNSEEN
        self._tracks: Mapping[int, VehicleTrack] = {}
        self._collided: set[int] = set()
        self._last_tracks: dict[int, tuple[int, VehicleTrack]] = {}

    @property
    def not_judged(self) -> Lacks:
        """The checks that the map and the frames so far do not allow, each with the reason."""
        if self._motion_check and self._motion_check.is_mostly_false:
            return dict.fromkeys(NEEDS, Lack(Need.TRUE_MOTION))
        return {
            kind: Lack(lacking[0])
            for kind, needs in NEEDS.items()
            if (lacking := [need for need in needs if need in self._lacking])
        }

    def feed(self, frame: Frame) -> tuple[list[Interaction], list[Finding]]:
        """What is new in the next frame."""
        if self._heights:  # which neither topics nor logs have
            frame = self._heights.placed_in(frame)
        frame, trusted = self._screened(frame)
        scene, wrecks = self._advance(frame), self._collided
        self._circumstances.see(frame)
        self._excuses.see(frame)
        findings = [
            *self._collisions.judge(scene if trusted is frame else replace(scene, frame=trusted)),
            *self._off_road.judge(scene),
            *self._failures.judge(scene),
        ]
        if findings or self._off_road.outside:
            self._collided = wrecks | {i for one in findings if one.impact for i in one.vehicles}
            out = self._collided | self._off_road.outside
            scene = replace(scene, tracks={i: t for i, t in scene.tracks.items() if i not in out})
        self._tracks = scene.tracks
        for oracle in self._oracles:
            findings += oracle.judge(scene)
        if findings:
            findings = self._counted(self._circumstances.described(one, wrecks) for one in findings)
        tracks = self._tracks.values()
        for need, is_met in list(self._awaited.items()):
            if is_met(frame, tracks):
                del self._awaited[need]
                self._lacking.remove(need)
        interactions = [self._interactions.find(frame, track) for track in tracks]
        return list(filter(None, interactions)), findings

    def _counted(self, findings: Iterable[Finding]) -> list[Finding]:
        counted = []
        for found in findings:
            if excused := self._excuses.excused(found):
                self.excused.append(excused)
            else:
                counted.append(found)
        return counted

    def _screened(self, frame: Frame) -> tuple[Frame, Frame]:
        """With distrusted vehicles among the others, who can excuse a wait; and without them."""
        if self._motion_check is None:
            return frame, frame
        self._motion_check.see(frame)
        if not (distrusted := self._motion_check.distrusted):
            return frame, frame
        vehicles = {i: state for i, state in frame.vehicles.items() if i not in distrusted}
        plans = {i: plan for i, plan in frame.plans.items() if i not in distrusted}
        trusted = replace(frame, vehicles=vehicles, plans=plans)
        others = {**frame.others, **{i: frame.vehicles[i] for i in distrusted}}
        return replace(trusted, others=others), trusted

    def _advance(self, frame: Frame) -> JudgedScene:
        before, self._before = self._before, frame
        if frame.step != before.step + 1:
            before, self._tracks = _UNSEEN, {}
        tracks = {}
        for i, state in frame.vehicles.items():
            if i not in self._collided:
                track = tracks[i] = self._tracks.get(i) or self._new_track(frame.step, state)
                track.advance(state, frame.plans.get(i))
                self._last_tracks[i] = frame.step, track
        distrusted = self._motion_check.distrusted if self._motion_check else ()
        return JudgedScene(
            road=self._road, before=before, frame=frame, tracks=tracks, distrusted=distrusted
        )

    def _new_track(self, step: int, state: VehicleState) -> VehicleTrack:
        track = VehicleTrack(self._road, self._routes.get(state.id, ()), state, self._reach)
        if state.id in self._last_tracks:
            last_step, earlier = self._last_tracks[state.id]
            if step - last_step <= _BRIEF_GAP:
                track.go_on_standing(earlier)
        return track


def with_lacks(not_judged: Lacks, lacks: Mapping[Need, str]) -> Lacks:
    """The analysis knows what a trace lacks, and its source knows which channel that is."""
    reasons = dict(not_judged)
    for kind, needs in NEEDS.items():
        if channels := tuple(its for need, its in lacks.items() if need in needs):
            reasons[kind] = Lack(channels=channels)
    return {kind: reasons[kind] for kind in NEEDS if kind in reasons}


def analyse(
    road: RoadMap | None,
    trace: Trace,
    settings: AnalysisSettings,
    motion_check: MotionCheck | None = None,
) -> Outcome:
    settings = settings.for_fleet(trace.planners)
    monitor = Monitor(road, settings, trace.routes, motion_check, is_placed=trace.is_placed)
    verdicts = [monitor.feed(frame) for frame in trace.frames]
    return Outcome(
        interactions=tuple(found for interactions, _ in verdicts for found in interactions),
        findings=tuple(found for _, findings in verdicts for found in findings),
        excused=tuple(monitor.excused),
        not_judged=monitor.not_judged,
        drives=trace.drives,
        closest_gap=closest_gap(trace),
        decisions=_decision_kinds(trace),
        checksums=tuple(frame.checksum() for frame in trace.frames),
    )


def _decision_kinds(trace: Trace) -> tuple[str, ...]:
    plans = [plan for frame in trace.frames for plan in frame.plans.values()]
    stated = {decision for plan in plans for decision in plan.decisions} - {CRUISE}
    kinds = {f"{action} {kind}" for action, kind, _ in stated}
    return tuple(sorted(kinds.union(plan.status for plan in plans)))
