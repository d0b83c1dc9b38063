"""Apollo's HD maps and Cyber records, as plain data and as CommonRoad. It needs no Apollo or ROS.

    hd_map = read_map("borregas_ave")
    drive = read_drive(["car_0.record.00000", "car_1.record.00000"])
    to_commonroad(hd_map, drive).write_xml("run.xml")

The names below are the public API; the modules are internal.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apollo_bridge.drive.model import (
        Decision,
        Drive,
        Plan,
        Recording,
        Routing,
        Track,
        VehicleShape,
    )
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

# Imported at first use, so that who reads a record does not wait for commonroad-io.
_HOMES = {
    "ApolloDataError": "errors",
    "Channel": "record.scanner",
    "CommonRoadScene": "export.scene",
    "Decision": "drive.model",
    "Drive": "drive.model",
    "HdMap": "hdmap.model",
    "Plan": "drive.model",
    "RecordMessage": "record.scanner",
    "RecordReader": "record.reader",
    "RecordWriter": "record.writer",
    "Recording": "drive.model",
    "Routing": "drive.model",
    "Track": "drive.model",
    "VehicleShape": "drive.model",
    "find_records": "record.parts",
    "read_drive": "drive.reading",
    "read_drives": "drive.reading",
    "read_map": "hdmap.reading",
    "to_commonroad": "export.scene",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
