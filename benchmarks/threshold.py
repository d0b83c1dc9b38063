"""How C1's threshold Th_ED was chosen: above what cruising gives, below what a cut-in gives.

.venv/bin/python benchmarks/threshold.py
"""

import itertools

import numpy as np

from evita_ros import Settings
from evita_ros.analysis.plan_change import compare_plans
from evita_ros.core.agents.av import AV
from evita_ros.core.plan import Plan
from evita_ros.core.road import Lane, LanePosition, RoadMap
from evita_ros.core.scenario import Scenario
from evita_ros.planners.contract import Mission, Observation, Planner
from evita_ros.planners.reference.planner import ReferencePlanner
from evita_ros.simulation.loop import drive

WIDTH, LENGTH = 3.5, 800.0  # m
THRESHOLDS = (2, 5, 10, 15, 20, 30)


class CutsIn:
    """Keeps its speed, and moves one lane to the right between the first and the fourth second."""

    def reset(self, mission: Mission) -> None:
        self._start = mission.start

    def plan(self, observation: Observation) -> Plan:
        times = observation.time + np.arange(31) / 10
        share = np.clip((times - 1) / 3, 0, 1)
        x = self._start.x + self._start.speed * times
        y = WIDTH * (1 - share**3 * (10 - 15 * share + 6 * share**2))
        sideways = -WIDTH * 10 * share**2 * (1 - share) ** 2
        heading, speed = (f(sideways, self._start.speed) for f in (np.arctan2, np.hypot))
        return Plan(times=times, x=x, y=y, heading=heading, speed=speed)


def changes(limit: float, starts: list[tuple[int, float, float]]) -> list[float]:
    """Equation 1 at each step of the first vehicle. A start is a lane, an s and a speed."""
    lanes = {
        i: Lane(
            id=i,
            left_bound=np.array([(x, (i + 0.5) * WIDTH) for x in (0, LENGTH)]),
            right_bound=np.array([(x, (i - 0.5) * WIDTH) for x in (0, LENGTH)]),
            speed_limit=limit,
        )
        for i in (0, 1)
    }
    tasks = {
        i: AV(start=LanePosition(lane, s), speed=speed, goal=LanePosition(lane, LENGTH - 10))
        for i, (lane, s, speed) in enumerate(starts)
    }
    planners: list[Planner] = [CutsIn(), ReferencePlanner()]
    road, settings = RoadMap(name="straight", lanes=lanes), Settings(max_steps=200)
    frames = drive(road, Scenario.of(tasks), planners.pop, settings).frames
    return [
        compare_plans(before.plans[0], frame.plans[0], frame.step).cumulative
        for before, frame in itertools.pairwise(frames)
        if 0 in frame.plans
    ]


def main() -> None:
    limits = (11.2, 13.9, 19.4, 25.0, 33.0)
    speeds = [(limit, share * limit) for limit in limits for share in (0, 0.25, 0.5, 0.75, 1)]
    cruising = np.concatenate([changes(limit, [(0, 10.0, speed)]) for limit, speed in speeds])
    cut_ins = np.array(
        [
            max(changes(limit, [(0, 10.0, limit), (1, 14.5 + slower + gap, limit - slower)]))
            for limit, gap, slower in itertools.product(limits, (8, 12, 16), (1, 3))
        ]
    )
    print(f"{len(cruising)} steps alone; {len(cut_ins)} cut-ins, the mildest {cut_ins.min():.0f} m")
    print("Th_ED, m   steps alone that fire   cut-ins that fire")
    for threshold in THRESHOLDS:
        alone, cut = ((values > threshold).mean() for values in (cruising, cut_ins))
        print(f"{threshold:8} {alone:23.2%} {cut:19.0%}")


if __name__ == "__main__":
    main()
