"""The nodes, their arguments and the three launches, for the launch files and `evita live` alike.

`ros2 launch` imports this with ROS's own Python, so it may use the standard library only.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

HOME = "evita"  # the nodes' namespace, within that of the launch
# How long a node may take to finish its scenario and close its files before it is killed.
STOP_TIMEOUT_SECONDS = 60
# An environment variable by which `evita live` asks the generator for its last summary.
SUMMARY_FILE_VARIABLE = "EVITA_SUMMARY_FILE"
# An environment variable with the process id of the launch that started a node and will stop it.
LAUNCHER_VARIABLE = "EVITA_LAUNCHER"


@dataclass(frozen=True)
class Argument:
    """A launch argument, and the node parameter of the same name. A live one may be set later."""

    name: str
    default: str
    description: str
    is_live: bool = False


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


@dataclass(frozen=True)
class Launch:
    """Nodes in the order in which messages flow, and so in which they are stopped."""

    name: str
    stages: tuple[tuple[NodeSpec, ...], ...]

    @property
    def nodes(self) -> list[NodeSpec]:
        return [node for stage in self.stages for node in stage]

    @property
    def arguments(self) -> dict[str, Argument]:
        parameters = [
            each for node in self.nodes for each in node.parameters if each not in _DERIVED
        ]
        switches = [RVIZ, RECORD] if RECORDER.name in (n.name for n in self.nodes) else [RVIZ]
        return {argument.name: argument for argument in [*parameters, *switches, *_CONVENTIONS]}


RVIZ = Argument(
    "rviz", "", "Open rviz2, and leave it open. Empty: only for a campaign with no arguments."
)
RECORD = Argument("record", "false", "Record the topics to a bag.")
RECORD_VIEW = Argument("record_view", "false", "Also record markers, paths, frames and images.")
SHOW = Argument(
    "show",
    "",
    "all publishes scenarios as they are driven. failures plays failed ones, and the search does "
    "not wait. Empty: failures for the demonstration in rviz2, else all.",
)
RESUME = Argument("resume", "false", "Go on with the campaign in out, or extend it.")
TRUST = Argument("trust", "false", "Run the code that someone else's folder or scenario names.")
PAUSE_ON_FINDING = Argument(
    "pause_on_finding", "false", "Pause whenever the monitor finds something.", is_live=True
)
NAMESPACE = Argument("namespace", "", "For all nodes, topics and services, /clock and /tf too.")
PARAMS_FILE = Argument("params_file", "", "A ROS parameter file, which other arguments override.")
USE_SIM_TIME = Argument(
    "use_sim_time", "", "Whether all follow /clock. Empty: only rviz2, if the launch publishes it."
)
LOG_LEVEL = Argument("log_level", "info", "debug, info, warn, error or fatal.")
REMAPPINGS = Argument("remappings", "", "Our names and yours, as /FROM:=/TO,/FROM:=/TO.")
_CONVENTIONS = (NAMESPACE, PARAMS_FILE, USE_SIM_TIME, LOG_LEVEL, REMAPPINGS)
# A launch sets this itself, from the nodes that it starts.
LISTENERS = Argument(
    "listeners", "", "Nodes to wait for before publishing, such as monitor,recorder."
)
# And these, from the settings of its source, so that the monitor judges as a campaign does.
ORACLE_CONFIG = Argument("oracle_config", "", "A YAML file of which only `oracle` is read.")
RESUMED = Argument("resumed", "", "A campaign that goes on, whose oracles are used.")
TRUST_RESUMED = Argument("trust_resumed", "false", "Run these also if it is someone else's.")
_DERIVED = (LISTENERS, ORACLE_CONFIG, RESUMED, TRUST_RESUMED)
_ORACLE = Argument(
    "oracle",
    "",
    "Your own checks, as file.py:Class or package.module:Class, separated by commas. "
    "Empty: as in config.",
)

GENERATOR = NodeSpec(
    "generator",
    (
        Argument(
            "map",
            "",
            "A map file or a bundled map. Empty: highway, or that of a resumed campaign or of the "
            "demonstration.",
        ),
        Argument("config", "", "A YAML file of settings; the other arguments override it."),
        Argument(
            "planner",
            "",
            "The planner under test: reference, frenetix, ros, apollo, package.module:Class or "
            "file.py:Class. Several, separated by commas, make a mixed fleet. "
            "Empty: as in the settings.",
        ),
        Argument(
            "planner_python",
            "",
            "Another Python for planner classes, or NAME=PATH,NAME=PATH. "
            "Empty: as in the settings.",
        ),
        _ORACLE,
        Argument("backend", "", "What drives: embedded, or apollo. Empty: as in the settings."),
        Argument("apollo", "", "Running Apollo instances' bridges, as HOST:PORT,HOST:PORT."),
        Argument("apollo_reset", "", "A command that restarts the modules behind such a bridge."),
        Argument(
            "apollo_local", "", "Or else a built Apollo to start processes from. Empty: /apollo."
        ),
        Argument("apollo_checkout", "", "Or else a built Apollo, to start containers from."),
        Argument("apollo_preset", "", "Apollo's version, or a preset file. Empty: 7."),
        Argument("instances", "", "How many Apollo instances. Empty: 5, or every address."),
        Argument("algorithm", "", "The search, such as evita. Empty: as in the settings."),
        Argument("scenarios", "", "How many scenarios to execute. Empty: as in the settings."),
        Argument("budget", "", "How long to search, such as 10m. Empty: as in the settings."),
        Argument(
            "residual_risk",
            "",
            "End once a new cause is this unlikely, such as 0.01. Empty: as in the settings.",
        ),
        Argument("seed", "", "The seed of the search. Empty: as in the settings."),
        Argument("odd", "", "A suite, whose ODD all scenarios are in. Empty: as in the settings."),
        Argument("traffic_side", "", "left or right. Empty: as in the settings, or on the map."),
        Argument("workers", "1", "How many processes execute scenarios."),
        Argument("out", "", "The campaign's folder. Empty: a new one under ./campaigns."),
        RESUME,
        TRUST,
        Argument(
            "realtime_factor",
            "",
            "Simulated seconds shown in one second; 0 is unpaced. Empty: 1 with rviz2 or "
            "record_view, else 0.",
            is_live=True,
        ),
        SHOW,
        PAUSE_ON_FINDING,
        LISTENERS,
    ),
)
PLAYER = NodeSpec(
    "player",
    (
        Argument(
            "source",
            "",
            "Bags or Cyber records separated by commas, a campaign's folder or a scenario file.",
        ),
        Argument(
            "scenario", "", "The scenario to play. Empty: all; of a campaign, those with a finding."
        ),
        Argument("map", "", "A map file, or the name of a bundled map. Empty: the source's own."),
        Argument(
            "realtime_factor",
            "1",
            "Recorded seconds played in one second; 0 is unpaced.",
            is_live=True,
        ),
        PAUSE_ON_FINDING,
        Argument("start", "0", "Seconds of driving to skip."),
        Argument("config", "", "A YAML file of thresholds. Empty: as recorded."),
        Argument("remap", "", "A bag's topic names and ours, as FROM:=TO,FROM:=TO."),
        TRUST,
        LISTENERS,
    ),
)
TRAFFIC_LIGHTS = NodeSpec("traffic_lights", ())
_SPARE_MAP = Argument("map", "", "A map file or a bundled map, used if none is on /evita/map.")
_THRESHOLDS = Argument("config", "", "A YAML file of thresholds. Empty: as on /evita/scenario.")
MONITOR = NodeSpec(
    "monitor",
    (
        _THRESHOLDS,
        _ORACLE,
        _SPARE_MAP,
        Argument("patience", "5", "Seconds that a step waits for a missing message."),
        ORACLE_CONFIG,
        RESUMED,
        TRUST_RESUMED,
    ),
)
VISUALISER = NodeSpec("visualiser", (_SPARE_MAP,))
AUTOWARE = Argument(
    "autoware",
    "",
    "Autoware to watch: true, or each vehicle's ROS_DOMAIN_ID or namespace, as 1,2 or /a,/b.",
)
RELAY = NodeSpec(
    "relay",
    (
        Argument("apollo", "", "Apollo instances to watch, as HOST:PORT,HOST:PORT."),
        AUTOWARE,
        _THRESHOLDS,
        _SPARE_MAP,
        LISTENERS,
    ),
)
_BAG = Argument("bag", "", "The folder of the bag. Empty: a new one under ./bags.")
RECORDER = NodeSpec("recorder", (_BAG, RECORD_VIEW, _SPARE_MAP))

# Behind our own sources, these take their map and thresholds from the topics, but never code.
_MONITOR = replace(MONITOR, parameters=(_ORACLE, ORACLE_CONFIG, RESUMED, TRUST_RESUMED))
_VISUALISER = replace(VISUALISER, parameters=())
_RECORDER = replace(RECORDER, parameters=(_BAG, RECORD_VIEW))
LAUNCHES = {
    launch.name: launch
    for launch in (
        Launch(
            "campaign", ((GENERATOR,), (TRAFFIC_LIGHTS,), (_MONITOR,), (_VISUALISER,), (_RECORDER,))
        ),
        Launch("monitor", ((RELAY,), (MONITOR,), (VISUALISER,), (RECORDER,))),
        Launch("replay", ((PLAYER,), (_MONITOR,), (_VISUALISER,))),
    )
}
