"""Planners whose results follow from how they are built, whatever the reference planner does."""

from evita_ros import SetupError
from evita_ros.planners import PLANNERS
from support import Cruiser

CRASHING = {
    "planner": "cruiser",
    "scenarios": 4,
    "max_steps": 60,
    "min_vehicles": 8,
    "min_start_speed": 0,
    "max_start_speed": 20,
    "explain_time": 0,
}
"""Eight blind cars at very different speeds, for the map `merge`."""


def braker(deceleration, from_step=0):
    class Braker(Cruiser):
        def acceleration(self, observation):
            return -deceleration if observation.step >= from_step else 0.0

    return Braker


class Broken(Cruiser):
    def plan(self, observation):
        raise SetupError("no licence")


def register(monkeypatch):
    for name, planner in {"cruiser": Cruiser, "parker": braker(3.0), "broken": Broken}.items():
        monkeypatch.setitem(PLANNERS, name, planner)
