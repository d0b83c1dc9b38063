"""What an instance that someone else drives has said lately, on our monotonic clock."""

import math
import time
from collections import deque
from typing import Any

from protobuf import Message

from apollo_bridge.drive.model import VehicleShape
from apollo_bridge.drive.sightings import Poses, pose_sighting
from apollo_bridge.schema.canbus_pb import Chassis
from apollo_bridge.schema.common_pb import Header
from apollo_bridge.schema.localization_pb import LocalizationEstimate
from apollo_bridge.schema.perception_pb import PerceptionObstacles, TrafficLightDetection
from apollo_bridge.schema.planning_pb import ADCTrajectory

_KEPT = 2048  # messages of a kind: 20 s of poses
_CLOCK_DRIFT = 1e-3  # s a second, by which another machine's clock may fall behind
_CLOCK_JUMP = 30.0  # s; a message that seems this late is on a clock that was set back


class Telemetry:
    """Apollo's clock may be another machine's, or a played record's. It is learnt from the poses.

    Attributes:
        poses, plans, obstacles, lights: With the times of their headers, rising.
        pose_heard: When the latest was read.
    """

    def __init__(self, vehicle: VehicleShape) -> None:
        self.poses = Poses(maxlen=_KEPT)
        self.plans = deque[tuple[float, ADCTrajectory]](maxlen=_KEPT)
        self.obstacles = deque[tuple[float, PerceptionObstacles]](maxlen=_KEPT)
        self.lights = deque[tuple[float, TrafficLightDetection]](maxlen=_KEPT)
        self.is_manual = False
        self.pose_heard = -math.inf
        self._vehicle = vehicle
        self._offset = time.time() - time.monotonic()

    def hear(self, message: Message[Any], now: float) -> None:
        match message:
            case LocalizationEstimate():
                self._hear_pose(message, now)
            case ADCTrajectory():
                self.plans.append((self._time_of(message.header, now), message))
            case PerceptionObstacles():
                self.obstacles.append((self._time_of(message.header, now), message))
            case TrafficLightDetection():
                self.lights.append((self._time_of(message.header, now), message))
            case Chassis() if message.has_field("driving_mode"):
                self.is_manual = message.driving_mode != Chassis.DrivingMode.COMPLETE_AUTO_DRIVE

    def _hear_pose(self, message: LocalizationEstimate, now: float) -> None:
        header = message.header or Header()
        sighting = pose_sighting(message.pose, self._vehicle) if message.pose else None
        if sighting is None:
            return
        if 0 < header.timestamp_sec < math.inf:
            # The pose that came soonest tells most about the clock.
            lead, known = header.timestamp_sec - now, self._offset
            known -= _CLOCK_DRIFT * (now - self.pose_heard)
            self._offset = known if 0 < known - lead < _CLOCK_JUMP else lead
        at = self._time_of(header, now)
        self.poses.append((max(at, self.poses[-1][0]) if self.poses else at, sighting.repaired()))
        self.pose_heard = now

    def _time_of(self, header: Header | None, now: float) -> float:
        if header and 0 < header.timestamp_sec < math.inf:
            return min(header.timestamp_sec - self._offset, now)
        return now


def last_before(messages: deque[tuple[float, Any]], end: float) -> tuple[float, Any] | None:
    """Takes out all that are earlier than `end`, and returns the last of them."""
    last = None
    while messages and messages[0][0] < end:
        last = messages.popleft()
    return last
