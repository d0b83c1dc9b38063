"""What one record holds, at the times it was measured."""

import copy
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from protobuf import Message

from apollo_bridge.drive.model import VehicleShape
from apollo_bridge.drive.plans import PlanMessage, read_plan
from apollo_bridge.drive.sightings import obstacle_sighting, pose_sighting
from apollo_bridge.drive.timeline import Spell, observe
from apollo_bridge.drive.tracks import Sightings
from apollo_bridge.errors import ApolloDataError
from apollo_bridge.mapmodel.remarks import Remarks
from apollo_bridge.record.reader import RecordReader
from apollo_bridge.record.remarks import RecordRemark
from apollo_bridge.record.scanner import RecordMessage
from apollo_bridge.schema import channels
from apollo_bridge.schema.canbus_pb import Chassis
from apollo_bridge.schema.common_pb import Header
from apollo_bridge.schema.decoding import decode
from apollo_bridge.schema.localization_pb import LocalizationEstimate
from apollo_bridge.schema.perception_pb import PerceptionObstacles, TrafficLightDetection
from apollo_bridge.schema.planning_pb import ADCTrajectory
from apollo_bridge.schema.routing_pb import RoutingRequest, RoutingResponse

MAX_OBSTACLES = 5000  # in one message

_CHANNELS = [channel for channel in channels.MESSAGE_TYPES if channel != channels.PREDICTION]
_PLAIN_BYTES = "apollo.cyber.message.RawMessage"  # what a writer that knows no type declares
_MAX_TIME = 1e11  # s
_MAX_OBSTACLE_AGE = 0.5  # s: an older stamp is on another clock, or of a vehicle not yet started


class Samples:
    """What one vehicle recorded. `times` are those of each channel's usable messages."""

    def __init__(self, path: Path, channel_names: Iterable[str]) -> None:
        self.path = path
        self.poses = Sightings()
        self.obstacles: dict[int, Sightings] = defaultdict(Sightings)
        self.colours: dict[str, list[Spell[int]]] = defaultdict(list)
        self.manual_driving: list[Spell[int]] = []
        self.plans: list[PlanMessage] = []
        self.routings: list[tuple[float, tuple[str, ...] | None, float | None]] = []
        self.scene_times: list[float] = []  # of the messages that place something
        self.part_times: dict[Path, float] = {}  # the first of those in each file
        self.times: dict[str, array[float]] = {channel: array("d") for channel in channel_names}
        self.remarks = Remarks()

    @property
    def message_counts(self) -> dict[str, int]:
        return {channel: len(times) for channel, times in self.times.items()}

    def between(self, since: float, until: float) -> Self:
        """For one of several drives. A route that was given before it still holds."""
        part = copy.copy(self)
        part.plans = [plan for plan in self.plans if since <= plan.time < until]
        part.routings = [routing for routing in self.routings if routing[0] < until]
        part.times = {
            channel: array("d", (time for time in times if since <= time < until))
            for channel, times in self.times.items()
        }
        part.remarks = Remarks()
        if since == -math.inf:
            part.remarks.extend(self.remarks.all())
        return part


class RecordSamples(Samples):
    def __init__(self, reader: RecordReader, vehicle: VehicleShape) -> None:
        super().__init__(reader.parts[0], _CHANNELS)
        self._vehicle = vehicle
        unusable: Counter[str] = Counter()
        for message in reader.messages(_CHANNELS):
            declared, placed = reader.channels.get(message.channel), len(self.scene_times)
            if not self._add_recorded(message, declared.message_type if declared else ""):
                unusable[message.channel] += 1
            if len(self.scene_times) > placed:
                self.part_times.setdefault(reader.current_part, self.scene_times[-1])
        for channel, count in unusable.items():
            self.remarks.add(RecordRemark.UNUSABLE, f"{count} on {channel}", file=self.path)
        reader.remarks.extend(self.remarks.all())
        self.remarks = reader.remarks

    def _add_recorded(self, recorded: RecordMessage, declared_type: str) -> bool:
        message_type = channels.MESSAGE_TYPES[recorded.channel]
        if declared_type not in ("", _PLAIN_BYTES, message_type.desc().type_name):
            channel = f"{recorded.channel} ({declared_type!a})"
            self.remarks.add(RecordRemark.OTHER_TYPE, channel, file=self.path)
            return False
        try:
            message: Any = decode(message_type, recorded.content)
        except ValueError:
            return False
        time = _time_of(message.header, recorded)
        if is_usable := self._add(message, time):
            self.times[recorded.channel].append(time)
        return is_usable

    def _add(self, message: Message[Any], time: float) -> bool:
        match message:
            case LocalizationEstimate():
                if not (seen := message.pose and pose_sighting(message.pose, self._vehicle)):
                    return False
                self.poses.add(seen, time)
                self.scene_times.append(time)
            case PerceptionObstacles():
                self._add_obstacles(message, time)
            case TrafficLightDetection():
                for light in message.traffic_light:
                    observe(self.colours[light.id], int(light.color), time)
            case Chassis():
                if not message.has_field("driving_mode"):
                    return False
                is_manual = message.driving_mode != Chassis.DrivingMode.COMPLETE_AUTO_DRIVE
                observe(self.manual_driving, int(is_manual), time)
            case ADCTrajectory():
                self.plans.append(read_plan(message, time))
            case RoutingRequest():
                self.routings.append((time, None, None))
            case RoutingResponse():
                passages = (passage for road in message.road for passage in road.passage)
                segments = [lane for passage in passages for lane in passage.segment]
                lanes, end = tuple(lane.id for lane in segments), segments and segments[-1].end_s
                if not self.routings or self.routings[-1][1] != lanes:  # the history repeats it
                    self.routings.append((time, lanes, end if end and end > 0 else None))
        return True

    def _add_obstacles(self, message: PerceptionObstacles, time: float) -> None:
        if (count := len(message.perception_obstacle)) > MAX_OBSTACLES:
            raise ApolloDataError(
                self.path, f"has a message of {count:,} obstacles; the limit is {MAX_OBSTACLES:,}"
            )
        times = [time]
        for obstacle in message.perception_obstacle:
            is_fresh = abs(obstacle.timestamp - time) < _MAX_OBSTACLE_AGE
            times.append(obstacle.timestamp if is_fresh else time)
            if seen := obstacle_sighting(obstacle):
                self.obstacles[obstacle.id].add(seen, times[-1])
            else:
                self.remarks.add(RecordRemark.NO_PLACE, obstacle.id, file=self.path)
        self.scene_times.append(min(times))


def _time_of(header: Header | None, recorded: RecordMessage) -> float:
    if header and 0 < header.timestamp_sec < _MAX_TIME:
        return header.timestamp_sec
    return recorded.time_ns / 1e9
