import re

from apollo_bridge.drive import reading, samples
from apollo_bridge.instances import presets, vehicle_param
from apollo_bridge.record import scanner
from evita_ros.files import xml_reading, yaml_text
from evita_ros.logs.bags import unpacking
from evita_ros.maps.opendrive import reading as opendrive_map
from evita_ros.share import share_folder
from evita_ros.topics import decoding
from evita_ros.triage import baseline

MIB = 2**20


def test_the_manuals_limits_are_those_of_the_code():
    table = (share_folder() / "docs/limits.md").read_text("utf-8").split("The other limits")[0]
    column = " ".join(re.findall(r"(?m)^\| .*? \| (.*?) \|", table)).replace(",", "")
    assert [int(figure) for figure in re.findall(r"\d+", column)] == [
        xml_reading.LARGEST_MAP / MIB,
        opendrive_map.LONGEST_NETWORK / 1e3,
        yaml_text.LARGEST_FILE / 1e6,
        yaml_text.DEEPEST_NESTING,
        yaml_text.MOST_REPEATED,
        baseline.LARGEST_FILE / 1e6,
        presets.MAX_FILE_SIZE / 1e3,
        vehicle_param.MAX_FILE_SIZE / MIB,
        reading.MAX_RECORDS,
        scanner.MAX_DESCRIPTOR_SIZE / MIB,
        samples.MAX_OBSTACLES,
        unpacking.LARGEST_ITEM / MIB,
        unpacking.LARGEST_ITEM / MIB,
        unpacking.LARGEST_RATIO,
        decoding.MOST_HEARD_VEHICLES,
        decoding.MOST_PERCEIVED,
    ]
