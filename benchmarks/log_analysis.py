"""Analyse a long road test, and compare that with only decoding its messages.

    python benchmarks/log_analysis.py --minutes 60

The record is made up: a car circles at 10 m/s with poses and chassis at 100 Hz, and at 10 Hz a
plan of 130 points and 30 obstacles, whose ids change every 10 s. The peer decodes every message
and does nothing with it. Each runs in a fresh process; times are CPU times, imports included.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from apollo_bridge import RecordWriter
from apollo_bridge.schema import canbus_pb, channels, localization_pb, perception_pb, planning_pb
from apollo_bridge.schema.common_pb import PathPoint, Point3D, PointENU, TrajectoryPoint

RADIUS, SPEED, OBSTACLES = 500.0, 10.0, 30
DECODE = """
import sys
from apollo_bridge import RecordReader
from apollo_bridge.schema.channels import MESSAGE_TYPES
from apollo_bridge.schema.decoding import decode
for channel, _, content in RecordReader(sys.argv[1]).messages():
    decode(MESSAGE_TYPES[channel], content)
"""


def place(time: float, outward: float = 0.0) -> tuple[float, float, float]:
    angle = SPEED * time / RADIUS
    radius = RADIUS + outward
    return radius * math.sin(angle), -radius * math.cos(angle), math.remainder(angle, math.tau)


def velocity(heading: float) -> Point3D:
    return Point3D(x=SPEED * math.cos(heading), y=SPEED * math.sin(heading))


def pose(time: float) -> localization_pb.LocalizationEstimate:
    x, y, heading = place(time)
    return localization_pb.LocalizationEstimate(
        pose=localization_pb.Pose(
            position=PointENU(x=x, y=y), heading=heading, linear_velocity=velocity(heading)
        )
    )


def obstacle(time: float, number: int) -> perception_pb.PerceptionObstacle:
    x, y, heading = place(time + number - OBSTACLES / 2, outward=4.0)
    return perception_pb.PerceptionObstacle(
        id=number + OBSTACLES * int(time / 10),
        type=perception_pb.PerceptionObstacle.Type.VEHICLE,
        position=Point3D(x=x, y=y),
        theta=heading,
        velocity=velocity(heading),
        length=4.5,
        width=1.8,
        polygon_point=[Point3D(x=x, y=y, z=0.0)] * 8,
    )


def plan(time: float) -> planning_pb.ADCTrajectory:
    points = []
    for later in (n * 0.06 for n in range(130)):
        x, y, heading = place(time + later)
        path_point = PathPoint(x=x, y=y, theta=heading)
        points.append(TrajectoryPoint(path_point=path_point, v=SPEED, relative_time=later))
    return planning_pb.ADCTrajectory(trajectory_point=points)


def write_record(path: Path, minutes: float) -> None:
    automatic = canbus_pb.Chassis(driving_mode=canbus_pb.Chassis.DrivingMode.COMPLETE_AUTO_DRIVE)
    with RecordWriter(path) as writer:
        for name, message_type in channels.MESSAGE_TYPES.items():
            writer.declare(name, message_type.desc().type_name)
        for tick in range(round(minutes * 6000)):
            time, time_ns = tick / 100, 1_700_000_000 * 10**9 + tick * 10**7
            writer.write(channels.POSE, time_ns, pose(time).to_binary())
            writer.write(channels.CHASSIS, time_ns, automatic.to_binary())
            if tick % 10 == 0:
                seen = [obstacle(time, number) for number in range(OBSTACLES)]
                message = perception_pb.PerceptionObstacles(perception_obstacle=seen)
                writer.write(channels.OBSTACLES, time_ns, message.to_binary())
                writer.write(channels.PLANNING, time_ns, plan(time).to_binary())


def measure(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=60.0)
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "road_test.record")
        write_record(record, parser.parse_args().minutes)
        print(f"record: {record.stat().st_size / 1e6:.0f} MB")
        peer = measure("-c", DECODE, record)
        ours = measure("-m", "evita_ros.cli", "analyze", record)
    for name, (seconds, megabytes) in {"decoding alone": peer, "evita analyze": ours}.items():
        print(f"{name}: {seconds:.1f} s, {seconds / peer[0]:.1f} times; {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
