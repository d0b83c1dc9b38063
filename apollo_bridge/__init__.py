"""Apollo's HD maps and Cyber records, as plain data and as CommonRoad. It needs no Apollo or ROS.

    hd_map = read_map("borregas_ave")
    drive = read_drive(["car_0.record.00000", "car_1.record.00000"])
    to_commonroad(hd_map, drive).write_xml("run.xml")

The names below are the public API; the modules are internal.
"""

from apollo_bridge.drive.model import Decision, Drive, Plan, Recording, Routing, Track, VehicleShape
from apollo_bridge.drive.reading import read_drive, read_drives
from apollo_bridge.errors import ApolloDataError
from apollo_bridge.export.scene import CommonRoadScene, to_commonroad
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.hdmap.reading import read_map
from apollo_bridge.record.parts import find_records
from apollo_bridge.record.reader import RecordReader
from apollo_bridge.record.scanner import Channel, RecordMessage
from apollo_bridge.record.writer import RecordWriter

__all__ = [
    "ApolloDataError",
    "Channel",
    "CommonRoadScene",
    "Decision",
    "Drive",
    "HdMap",
    "Plan",
    "RecordMessage",
    "RecordReader",
    "RecordWriter",
    "Recording",
    "Routing",
    "Track",
    "VehicleShape",
    "find_records",
    "read_drive",
    "read_drives",
    "read_map",
    "to_commonroad",
]
