"""Planners as a user would write them, good and bad. Like a user's, they import only the API."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from evita_ros import Decision, Plan

AHEAD = np.arange(21) / 10


class Straight:
    """Blind, and slows down to `speed`."""

    def __init__(self, speed: float = 50.0, says: str = "", sleeps: float = 0.0):
        self.speed, self.says, self.sleeps = speed, says, sleeps

    def reset(self, mission):
        self.id = mission.start.id

    def columns(self, seen):
        ego = seen.ego
        speed = np.maximum(ego.speed - 3 * AHEAD, min(self.speed, ego.speed))
        driven = (speed.cumsum() - (speed + ego.speed) / 2) / 10
        return {
            "times": seen.time + AHEAD,
            "x": ego.x + driven * np.cos(ego.heading),
            "y": ego.y + driven * np.sin(ego.heading),
            "heading": np.full(len(AHEAD), ego.heading),
            "speed": speed,
        }

    def plan(self, seen):
        if self.says:
            print(self.says, self.id, seen.step)
            ctypes.CDLL(None).puts(b"from C %d" % self.id)
        time.sleep(self.sleeps)
        return Plan(**self.columns(seen))


class Moody(Straight):
    """Uses the global generator, or with `is_seeded` off one that never repeats."""

    def __init__(self, is_seeded=True):
        super().__init__()
        self.source = random if is_seeded else random.SystemRandom()

    def reset(self, mission):
        self.speed = self.source.uniform(0, 4)

    def plan(self, seen):
        self.speed = seen.ego.speed - self.source.uniform(0, 0.2)
        return Plan(**self.columns(seen))


class Faulty(Straight):
    """As vehicle 2, commits the next of `faults` at step 5; the start speed picks it."""

    def __init__(self, faults: list[str], marks: Path | None = None):
        super().__init__(says="before")
        self.faults, self.marks = faults, marks

    def reset(self, mission):
        super().reset(mission)
        self.road = mission.road
        self.fault = self.faults[round(mission.start.speed) % len(self.faults)]
        if self.id == 2 and self.fault == "hangs_in_reset":
            time.sleep(3600)

    def plan(self, seen):
        if self.id != 2 or seen.step != 5 or self.fault in ("none", "hangs_in_close"):
            return super().plan(seen)
        print("last words")
        return getattr(self, self.fault)(self.columns(seen))

    def is_first_try(self):
        with self.marks.open("a") as marks:
            is_first = not marks.tell()
            marks.write("x")
        return is_first

    def close(self):
        if getattr(self, "id", 0) == 2 and self.fault == "hangs_in_close":
            time.sleep(3600)

    def poisons_its_process(self, columns):
        Faulty.columns = None
        raise OSError(os.fsdecode(b"caf\xe9"))

    def moves_the_road(self, columns):
        self.road.lanes[1].centre[:] += 100

    def spoils_its_plan(self, columns):
        plan = Plan(**columns)
        plan.x[1] = np.nan
        return plan

    def raises(self, columns):
        raise ZeroDivisionError("no gap")

    def exits(self, columns):
        sys.exit(4)

    def vanishes(self, columns):
        os._exit(7)

    def segfaults(self, columns):
        ctypes.string_at(0)

    def hangs(self, columns):
        self.is_first_try()
        while True:
            pass

    def hangs_with_the_lock_and_a_child(self, columns):
        child = subprocess.Popen(["sleep", "3600"])
        self.marks.write_text(f"{os.getpid()} {child.pid}")
        ctypes.PyDLL(None).sleep(3600)

    def hangs_once(self, columns):
        time.sleep(3600 * self.is_first_try())
        return Plan(**columns)

    def is_killed_once(self, columns):
        if self.is_first_try():
            os.kill(os.getpid(), signal.SIGKILL)
        return Plan(**columns)

    def gives_nan(self, columns):
        return Plan(**columns | {"x": columns["x"] * np.nan})

    def gives_nothing(self, columns):
        return Plan(**dict.fromkeys(columns, ()))

    def gives_none(self, columns):
        return None

    def goes_back_in_time(self, columns):
        return Plan(**columns | {"times": columns["times"][::-1]})

    def tells_the_date(self, columns):
        return Plan(**columns | {"times": columns["times"] + 1.8e9})

    def counts_from_now(self, columns):
        return Plan(**columns | {"times": AHEAD})

    def stops_at_the_present(self, columns):
        return Plan(**{name: column[:1] for name, column in columns.items()})

    def decides_nonsense(self, columns):
        return Plan(**columns, decisions=(Decision("honk", "vehicle", 1),))


class Second:
    """An oracle that objects to vehicle 2 from step 3 on."""

    def judge(self, snapshot):
        return {2: "It is the second."} if snapshot.step >= 3 and 2 in snapshot.vehicles else None
