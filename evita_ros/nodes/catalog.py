"""The nodes of a live campaign and their arguments, for the launch file and `evita live` alike.

`ros2 launch` imports this with ROS's own Python, so it may use the standard library only.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass

# How long a node may take to finish its scenario and close its files before it is killed.
STOP_TIMEOUT_SECONDS = 60
# An environment variable by which `evita live` asks the generator for its last summary.
SUMMARY_FILE_VARIABLE = "EVITA_SUMMARY_FILE"


@dataclass(frozen=True)
class Argument:
    """A launch argument, and the node parameter of the same name."""

    name: str
    default: str
    description: str


@dataclass(frozen=True)
class NodeSpec:
    """A node. `name` is also its executable, and its module in this package."""

    name: str
    parameters: tuple[Argument, ...]

    def ros_arguments(self, values: Mapping[str, str]) -> list[str]:
        """What to put after `--ros-args` to give the node its share of `values`."""
        words = []
        for parameter in self.parameters:
            # ROS reads a value as YAML: unquoted, the folders 2024 and 1e3 would become numbers.
            quoted = json.dumps(values[parameter.name], ensure_ascii=False)
            words += ["--param", f"{parameter.name}:={quoted}"]
        return words


GENERATOR = NodeSpec(
    "generator",
    (
        Argument("map", "highway", "A map file, or the name of a bundled map."),
        Argument("config", "", "A YAML file of settings; the other arguments override it."),
        Argument("planner", "", "The planner under test. Empty: as in the settings."),
        Argument("scenarios", "", "How many scenarios to execute. Empty: as in the settings."),
        Argument("budget", "", "How long to search, such as 10m. Empty: as in the settings."),
        Argument("seed", "", "The seed of the search. Empty: as in the settings."),
        Argument("workers", "1", "How many processes execute scenarios."),
        Argument("out", "", "The campaign's folder. Empty: a new one under ./campaigns."),
    ),
)

# A campaign is over when any of these ends.
CAMPAIGN_NODES = (GENERATOR,)
CAMPAIGN_ARGUMENTS = {
    parameter.name: parameter for node in CAMPAIGN_NODES for parameter in node.parameters
}
