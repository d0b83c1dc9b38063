"""The car: it is put wherever its latest plan says."""

import math

from stand_in.packing import ACCELERATION, HEADING, SPEED, TIME


class SimControl:
    """`state` is a row of a trajectory, or None until the car has been placed."""

    def __init__(self, *, interpolates):
        self.state = self.trajectory = None
        self._route_stamp = None
        self._interpolates = interpolates

    def place(self, x, y, heading, speed=None):
        """A car that is moved keeps its speed, as in Apollo."""
        was = self.state or [0.0] * 8
        speed = was[SPEED] if speed is None else speed
        self.state = [0.0, x, y, heading, 0.0, 0.0, speed, was[ACCELERATION]]
        self.trajectory = None

    def hear_route(self, stamp):
        if self.state:
            self._route_stamp = stamp

    def hear_plan(self, route_stamp, trajectory):
        """With no plan to follow, the car stays where it is and still reports its last speed."""
        is_ours = route_stamp is not None and route_stamp == self._route_stamp
        self.trajectory = trajectory if is_ours else None

    def tick(self, now):
        rows = self.trajectory
        if rows is None:
            return
        ahead = min(max(int(rows[:, TIME].searchsorted(now)), 1), len(rows) - 1)
        before, after = rows[ahead - 1], rows[ahead]
        if not self._interpolates or now >= after[TIME]:
            self.state = after.tolist()
            return
        share = (now - before[TIME]) / (after[TIME] - before[TIME])
        self.state = (before + share * (after - before)).tolist()
        turn = math.remainder(after[HEADING] - before[HEADING], math.tau)
        self.state[HEADING] = math.remainder(before[HEADING] + share * turn, math.tau)
