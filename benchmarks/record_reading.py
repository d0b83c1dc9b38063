"""Go through a record that is mostly sensor data, with apollo_bridge and with cyber-record.

cyber-record needs a newer protobuf than commonroad-io allows, so it runs in its own environment:

    python3 -m venv .venv/cyber-record && .venv/cyber-record/bin/pip install cyber-record==0.1.13
    python benchmarks/record_reading.py --peer-python .venv/cyber-record/bin/python

Both readers decode every pose, obstacle list and plan, and must agree on a sum over them. Each
run is a fresh process, times are CPU times without imports, and the file is in the page cache.
With --map, it also times the loading of an Apollo map.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

POSE, OBSTACLES = "/apollo/localization/pose", "/apollo/perception/obstacles"
PLANNING = "/apollo/planning"
DRIVING = [POSE, OBSTACLES, PLANNING]
SENSORS = {  # bytes a frame, at 10 Hz
    "/apollo/sensor/camera/front_6mm/image/compressed": ("apollo.drivers.CompressedImage", 400_000),
    "/apollo/sensor/lidar128/compensator/PointCloud2": ("apollo.drivers.PointCloud", 2_000_000),
}
CHUNK_SIZE = 200 * 2**20  # as Apollo's recorder has it

Reader = Callable[[str], Iterator[tuple[str, Any]]]


def write_record(path: Path, size: int) -> None:
    from apollo_bridge import RecordWriter
    from apollo_bridge.schema import channels, localization_pb, perception_pb, planning_pb
    from apollo_bridge.schema.common_pb import PathPoint, Point3D, PointENU, TrajectoryPoint

    outline = [Point3D(x=corner, y=1.0, z=0.0) for corner in range(8)]
    seen = [
        perception_pb.PerceptionObstacle(id=id_, position=outline[id_ % 8], polygon_point=outline)
        for id_ in range(30)
    ]
    points = [
        TrajectoryPoint(path_point=PathPoint(x=n, y=0, theta=0), v=10, a=0, relative_time=n / 10)
        for n in range(130)
    ]
    noise = random.Random(0)
    every_tenth = {
        OBSTACLES: perception_pb.PerceptionObstacles(perception_obstacle=seen).to_binary(),
        PLANNING: planning_pb.ADCTrajectory(trajectory_point=points).to_binary(),
        **{name: noise.randbytes(frame_size) for name, (_, frame_size) in SENSORS.items()},
    }
    with RecordWriter(path, chunk_size=CHUNK_SIZE) as writer:
        for name in DRIVING:
            writer.declare(name, channels.MESSAGE_TYPES[name].desc().type_name)
        for name, (message_type, _) in SENSORS.items():
            writer.declare(name, message_type)
        for tick in range(10 * -(-size // sum(map(len, every_tenth.values())))):
            time_ns = 1_700_000_000 * 10**9 + tick * 10**7
            pose = localization_pb.Pose(position=PointENU(x=tick / 10, y=0), heading=0)
            writer.write(POSE, time_ns, localization_pb.LocalizationEstimate(pose=pose).to_binary())
            if tick % 10 == 0:
                for name, content in every_tenth.items():
                    writer.write(name, time_ns, content)


def ours(channels: list[str] | None) -> Reader:
    from apollo_bridge import RecordReader
    from apollo_bridge.schema.channels import MESSAGE_TYPES
    from apollo_bridge.schema.decoding import decode

    def read(path: str) -> Iterator[tuple[str, Any]]:
        for channel, _, content in RecordReader(path).messages(channels):
            if channel in DRIVING:
                yield channel, decode(MESSAGE_TYPES[channel], content)

    return read


def cyber_record() -> Reader:
    from cyber_record.record import Record

    def read(path: str) -> Iterator[tuple[str, Any]]:
        for channel, message, _ in Record(path).read_messages(DRIVING):
            yield channel, message

    return read


READERS: dict[str, Callable[[], Reader]] = {
    "cyber-record": cyber_record,
    "apollo_bridge": lambda: ours(DRIVING),
    "apollo_bridge, loading sensor frames too": lambda: ours(None),
}


def measure(reader: str, path: str) -> dict[str, float]:
    read = READERS[reader]()
    started, total = time.process_time(), 0.0
    for channel, message in read(path):
        if channel == POSE:
            total += message.pose.position.x
        elif channel == OBSTACLES:
            total += sum(obstacle.position.x for obstacle in message.perception_obstacle)
        else:
            total += sum(point.path_point.x for point in message.trajectory_point)
    seconds = time.process_time() - started
    # Not getrusage, whose peak includes that of the process which started this one.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {"seconds": seconds, "peak_mb": int(peak_kib) * 1024 / 1e6, "total": total}


def compare(peer_python: str, path: Path, repeats: int) -> None:
    runs: dict[str, list[dict[str, float]]] = {reader: [] for reader in READERS}
    for _ in range(repeats):  # In turns, so that a busy spell slows all alike.
        for reader, results in runs.items():
            python = peer_python if reader == "cyber-record" else sys.executable
            command = [python, __file__, "--measure", reader, str(path)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(f"{reader} failed:\n{done.stderr}")
            results.append(json.loads(done.stdout))
    if len({run["total"] for results in runs.values() for run in results}) != 1:
        sys.exit("the readers disagree on the record's content")

    print(f"{path.stat().st_size / 1e9:.2f} GB in chunks of {CHUNK_SIZE / 1e6:.0f} MB")
    print(f"| reader | CPU s, median of {repeats} | times as fast | peak MB |\n|---|---|---|---|")
    seconds = {name: statistics.median(run["seconds"] for run in runs[name]) for name in runs}
    for name, results in runs.items():
        ratio, peak = seconds["cyber-record"] / seconds[name], max(r["peak_mb"] for r in results)
        print(f"| {name} | {seconds[name]:.3f} | {ratio:.1f} | {peak:.0f} |")


def time_map(path: str) -> None:
    from apollo_bridge import read_map, to_commonroad

    started = time.process_time()
    hd_map = read_map(path)
    read = time.process_time()
    scene = to_commonroad(hd_map)
    converted = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        scene.write_xml(Path(folder) / "map.xml")
    written = time.process_time()
    print(
        f"{len(hd_map.centre_lines)} lanes, CPU s: read_map {read - started:.2f}, "
        f"to_commonroad {converted - read:.2f}, write_xml {written - converted:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--peer-python", help="a Python that has cyber-record")
    task.add_argument("--measure", nargs=2, metavar=("READER", "RECORD"), help="one timed run")
    parser.add_argument("--map", help="an Apollo map, or its folder")
    parser.add_argument("--gigabytes", type=float, default=1.0)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(*arguments.measure)))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sensors.record"
        write_record(path, round(arguments.gigabytes * 1e9))
        compare(arguments.peer_python, path, arguments.repeats)
    if arguments.map:
        time_map(arguments.map)


if __name__ == "__main__":
    main()
