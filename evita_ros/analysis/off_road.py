"""Oracle: some part of a vehicle's outline is outside the drivable area."""

from collections.abc import Iterator

from evita_ros.model.outcome import Finding
from evita_ros.model.road import RoadMap
from evita_ros.model.trace import Frame


class OffRoadOracle:
    """One finding for each vehicle, at its first step off the road."""

    def __init__(self, road: RoadMap) -> None:
        self._road = road
        self._seen: set[int] = set()

    def judge(self, _before: Frame, frame: Frame) -> Iterator[Finding]:
        states = [state for state in frame.vehicles.values() if state.id not in self._seen]
        on_road = self._road.on_road([state.box for state in states])
        for state, is_on_road in zip(states, on_road, strict=True):
            if not is_on_road:
                self._seen.add(state.id)
                yield Finding(
                    kind="off_road",
                    step=frame.step,
                    vehicles=(state.id,),
                    x=state.x,
                    y=state.y,
                    lane=self._road.nearest_lane(state.x, state.y),
                )
