"""Small stored runs, and planners that fail in known ways."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from cli.conftest import evita as plain_evita  # noqa: F401 - a fixture
from evita_ros.planners import PLANNERS
from support import Cruiser


def car(vehicle, lane, s, speed):
    goal = {"lane": 20 + lane, "s": 91.37}
    return {"id": vehicle, "start": {"lane": lane, "s": s}, "speed": speed, "goal": goal}


CHASE = [
    car(1, 3, 12.34, 9.1),
    car(2, 2, 5.67, 18.76),
    car(3, 1, 30.5, 7.7),
    car(4, 2, 68.91, 9.87),
]
"""On `highway`, a blind 2 runs into 4 after 6.6 s. The other two have no part in it."""
REAR_END = "collision@road-11:straight+straight"


def stored(evita, vehicles=CHASE, planner="cruiser", out="run", **settings):
    content = {
        "map": "highway",
        "settings": {"planner": planner, "max_steps": 120, **settings},
        "vehicles": vehicles,
    }
    Path("scenario.yaml").write_text(json.dumps(content))
    return evita(f"simulate scenario.yaml --out {out} --trust --json").json


def ahead_of(seen, reach):
    ego = seen.ego
    return [o for o in seen.others if 0 < o.x - ego.x < reach and abs(o.y - ego.y) < 2]


class Careful(Cruiser):
    def acceleration(self, seen):
        return -3.0 if any(o.speed < seen.ego.speed for o in ahead_of(seen, 30)) else 0.0


class Overfitted(Careful):
    """Mended for the very speed of the stored scenario."""

    def reset(self, mission):
        super().reset(mission)
        self._is_awake = mission.start.speed == 18.76

    def acceleration(self, seen):
        return super().acceleration(seen) if self._is_awake else 0.0


class Late(Cruiser):
    """Slows down, but not enough."""

    def acceleration(self, seen):
        return -1.0 if seen.ego.speed > 16 else 0.0


class Raising(Cruiser):
    def plan(self, seen):
        raise ValueError("<no> \x1b plan")


class Brittle(Overfitted):
    def plan(self, seen):
        assert self._is_awake or seen.ego.id != 2
        return super().plan(seen)


class Moody(Careful):
    """Blind in every second run or so, by a chance that no seed fixes."""

    chance = random.Random()

    def reset(self, mission):
        super().reset(mission)
        self._is_awake = self.chance.random() < 0.5

    def acceleration(self, seen):
        return super().acceleration(seen) if self._is_awake else 0.0


class Startled(Cruiser):
    """Brakes for whoever comes up behind, and looks at nothing ahead."""

    def acceleration(self, seen):
        is_chased = any(
            0 < seen.ego.x - o.x < 30 and abs(o.y - seen.ego.y) < 2 for o in seen.others
        )
        return -3.5 if is_chased else 0.0


class Idler(Cruiser):
    def acceleration(self, seen):
        return -3.5

    def plan(self, seen):
        return replace(super().plan(seen), status="idle")


class Crawler(Cruiser):
    def acceleration(self, seen):
        return max(2 * (0.6 - seen.ego.speed), -3.5)


class Hesitant(Careful):
    """Halts at first, as at a red light."""

    def acceleration(self, seen):
        if seen.time < 8:
            return -3.5
        return super().acceleration(seen) or 2.0 * (seen.ego.speed < 8)


class Twitchy(Cruiser):
    """Vehicle 1 brakes hard in every variant, and not in the stored scenario."""

    def reset(self, mission):
        super().reset(mission)
        self._is_varied = mission.start.id == 1 and mission.start.speed != 9.1

    def acceleration(self, seen):
        return -6.0 if self._is_varied and seen.step < 7 else super().acceleration(seen)


class Restless(Twitchy, Careful):
    """Mended, and as twitchy as before."""


class Jumpy(Careful):
    """Mended, but vehicle 1, which had no part in the failure, now brakes hard."""

    def acceleration(self, seen):
        return -6.0 if seen.ego.id == 1 and seen.step < 7 else super().acceleration(seen)


class Leaky(Cruiser):
    held = 0

    def reset(self, mission):
        super().reset(mission)
        Leaky.held += 1
        if Leaky.held > 40:
            raise MemoryError


@pytest.fixture
def evita(plain_evita, monkeypatch):  # noqa: F811
    mends = (Careful, Overfitted, Late, Raising, Brittle, Moody, Startled)
    for planner in (*mends, Idler, Crawler, Hesitant, Jumpy, Leaky, Twitchy, Restless):
        monkeypatch.setitem(PLANNERS, planner.__name__.lower(), planner)
    Moody.chance.seed(1)
    Leaky.held = 0
    return plain_evita
