"""What tests can make go wrong, and when."""

import math
import os
import signal
import struct
import time
from dataclasses import dataclass

from stand_in import wire

_GARBAGE = {
    "noise": bytes(range(255, 191, -1)),
    "huge": wire.frame(wire.PUBLISH, wire.PLAN, b"")[:-4] + struct.pack("<I", 0xFFFFFFF0),
    "cut": wire.frame(wire.PUBLISH, wire.PLAN, b"\xff" * 400)[:-300],
    "payload": wire.frame(wire.PUBLISH, wire.PLAN, b"\xff" * 64),
}


def _stall(instance, seconds=None):
    instance.bridge.stall()
    instance.resume_at = math.inf if seconds is None else time.monotonic() + seconds


def _garbage(instance, kind="noise"):
    instance.bridge.send_to_all(_GARBAGE[kind])


def _ignore_routes(instance, count=1):
    instance.requests_to_ignore = count


def _blind(instance, obstacles=True, lights=True):
    wanted = {"obstacles": obstacles, "lights": lights}
    instance.modules.planning.blind_to = {name for name in wanted if wanted[name]}


EFFECTS = {
    "stall": _stall,
    "garbage": _garbage,
    "ignore_routes": _ignore_routes,
    "blind": _blind,
    "lose_route": lambda instance: instance.modules.planning.lose_route(),
    "stop_planning": lambda instance: instance.modules.dead.add("planning"),
    "stop_poses": lambda instance: instance.modules.dead.add("sim_control"),
    "crash": lambda instance: instance.bridge.shut(),
    "kill": lambda instance: os.kill(os.getpid(), signal.SIGKILL),
}


@dataclass(eq=False)
class Fault:
    """With no `after` it fires at once and after resets; else that long after a route."""

    name: str
    arguments: dict
    after: float | None
    times: float
    due: float = math.inf
