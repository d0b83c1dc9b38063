"""Oracle: the front crosses a stop line at red, and the centre follows before green."""

from collections.abc import Iterator

from evita_ros.analysis.oracle import JudgedScene, Oracle
from evita_ros.analysis.settings import AnalysisSettings
from evita_ros.analysis.tracks import VehicleTrack
from evita_ros.analysis.ways import Stop
from evita_ros.core.needs import Need
from evita_ros.core.outcome import Finding
from evita_ros.core.turns_on_red import lawful_on_red

_NEAR = 8.0  # m; more than a step's travel


class RedLightOracle(Oracle):
    """Every way that the vehicle may take must have red. Nosing over and waiting is no finding."""

    kind = "red_light"
    severity = 80
    effect = "violation"
    blame = "own"
    deed = "it ran a red light"
    needs = (Need.MAP, Need.LIGHTS, Need.LIGHT_COLOURS, Need.MOTION)

    def __init__(self, settings: AnalysisSettings) -> None:
        super().__init__(settings)
        self._approached: dict[int, Stop | None] = {}
        self._crossings: dict[int, Stop] = {}
        self._have_stood: set[int] = set()

    def judge(self, scene: JudgedScene) -> Iterator[Finding]:
        for i, track in scene.tracks.items():
            stop = self._approached.get(i)
            self._approached[i] = track.next_stop("light", _NEAR)
            if stop is None:
                self._have_stood.discard(i)
            # One who comes out of a gap may have stood in it.
            is_after_stop = track.steps_stood or track.age == 0
            if is_after_stop:
                self._have_stood.add(i)
            if track.age == 0:
                self._crossings.pop(i, None)
            elif stop and _front_crosses_at_red(scene, track, stop):
                self._crossings[i] = stop
            if i in self._crossings:
                yield from self._follow(scene, track, self._crossings[i])

    def _follow(self, scene: JudgedScene, track: VehicleTrack, stop: Stop) -> Iterator[Finding]:
        colours = stop.colours(scene.frame.lights)
        # A camera often loses the light from under it: only one who waits may have seen green.
        is_released = "green" in colours or (colours != {"red"} and track.steps_stood)
        if is_released or (track.id in self._have_stood and self._may_turn(scene, stop)):
            del self._crossings[track.id]
        elif stop.passed_by(track.state) > 0:
            del self._crossings[track.id]
            detail = f"Crossed the line of light {stop.id} at red, at {track.speeds[-1]:.1f} m/s."
            yield self.finding(scene, detail, track.id)

    def _may_turn(self, scene: JudgedScene, stop: Stop) -> bool:
        rule = self.settings.right_on_red
        if rule == "after_stop":
            return stop.has_nearside_turn
        lights = {light for ids in stop.by_way for light in ids}
        ways = lawful_on_red(scene.road, rule) if scene.road else ()
        return any(way.lanes[-1] in stop.lanes and lights.intersection(way.lights) for way in ways)


def _front_crosses_at_red(scene: JudgedScene, track: VehicleTrack, stop: Stop) -> bool:
    """A light that turns red within the step was not run."""
    crosses = stop.passed_by(track.before) <= -track.state.length / 2 < stop.passed_by(track.state)
    return crosses and all(stop.colours(f.lights) == {"red"} for f in (scene.before, scene.frame))
