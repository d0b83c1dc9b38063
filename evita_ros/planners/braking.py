"""Braking to a standstill along a line, for a planner that has no plan of its own."""

import math

import numpy as np

from evita_ros.core import frenet
from evita_ros.core import vehicle as car
from evita_ros.core.geometry import Floats, wrap_angle
from evita_ros.core.vehicle import STEP, VehicleState

_GRIP = 0.95 * car.MAX_GRIP
_STEERING = 0.8 * car.MAX_CURVATURE_RATE * STEP  # 1/m in a step
_SETTLING = 0.3  # s, time constant of turning parallel to the line


def braking(ego: VehicleState, line: Floats, s: float, deceleration: float, steps: int) -> Floats:
    """A motion that turns parallel to the line, and brakes with the grip that is left."""
    x, y, heading, speed, curvature = ego.x, ego.y, ego.heading, ego.speed, ego.curvature
    states = [(x, y, heading, speed)]
    for _ in range(steps):
        s = frenet.project(line, x, y, s)[0]
        _, _, direction, bend = frenet.sample(line, s)
        wanted = bend + wrap_angle(direction - heading) / max(speed * _SETTLING, 3.0)
        tightest = min(0.9 * car.MAX_CURVATURE, 0.8 * _GRIP / max(speed**2, 1.0))
        curvature += min(max(wanted - curvature, -_STEERING), _STEERING)
        curvature = min(max(curvature, -tightest), tightest)
        left = math.sqrt(_GRIP**2 - (curvature * speed**2) ** 2)
        loss = min(min(deceleration, left) * STEP, speed)
        driven = (speed - loss / 2) * STEP
        turn = curvature * driven
        x, y = x + driven * math.cos(heading + turn / 2), y + driven * math.sin(heading + turn / 2)
        heading, speed = heading + turn, speed - loss
        states.append((x, y, heading, speed))
    return np.array(states).T
