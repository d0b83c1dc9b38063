"""Every topic's name and type."""

import functools
import re
from dataclasses import dataclass

_OF_A_VEHICLE = re.compile(r"/av(0|[1-9][0-9]{0,17})(/.+)")


@dataclass(frozen=True, slots=True, eq=False)
class Topic:
    """`{}` in `pattern` stands for a vehicle's id. A latched topic serves late subscribers."""

    pattern: str
    type: str
    description: str = ""
    is_latched: bool = False

    @property
    def is_of_a_vehicle(self) -> bool:
        return "{}" in self.pattern

    def name(self, vehicle: int | None = None) -> str:
        return self.pattern.format(vehicle)


PLANNING = Topic("/av{}/planning", "evita_ros/msg/Plan", "Timed states and decisions.")
DECISION = Topic("/av{}/decision", "evita_ros/msg/Decisions", "The plan's decisions alone.")
OBSTACLES = Topic(
    "/av{}/perception/obstacles",
    "evita_ros/msg/Obstacles",
    "The vehicle's own state, and the road users that it senses.",
)
TRAFFIC_LIGHTS = Topic(
    "/av{}/perception/traffic_lights", "evita_ros/msg/TrafficLights", "The colours of the lights."
)
ODOMETRY = Topic(
    "/av{}/odometry", "nav_msgs/msg/Odometry", "The pose of its centre, its speed and its yaw rate."
)
MISSION = Topic(
    "/av{}/mission", "evita_ros/msg/Mission", "Once a scenario: size, seed, goal and route."
)
LANES = Topic("/av{}/map", "evita_ros/msg/Lanes", "Once a road: all lanes.")

CLOCK = Topic(
    "/clock", "rosgraph_msgs/msg/Clock", "Simulated time, which keeps rising across scenarios."
)
MAP = Topic("/evita/map", "evita_ros/msg/Map", "The map's file.", is_latched=True)
SPARE_MAP = Topic(
    "/evita/spare_map",
    "evita_ros/msg/Map",
    "In a bag: the `map` given to the monitor's launch.",
    is_latched=True,
)
SCENARIO = Topic(
    "/evita/scenario",
    "evita_ros/msg/Scenario",
    "Vehicles, routes and thresholds, at the start and the end.",
    is_latched=True,
)
WORLD = Topic(
    "/evita/world",
    "evita_ros/msg/World",
    "Ground truth: who is in the step, pedestrians and lights.",
)
STATUS = Topic(
    "/evita/status",
    "evita_ros/msg/Status",
    "The campaign's progress, after each scenario and once a second.",
    is_latched=True,
)
INTERACTIONS = Topic(
    "/evita/interactions", "evita_ros/msg/Interaction", "Each interaction that the monitor finds."
)
FINDINGS = Topic("/evita/findings", "evita_ros/msg/Finding", "Each finding of the monitor.")
VERDICTS = Topic(
    "/evita/verdicts", "evita_ros/msg/Verdict", "Each scenario's counts, and what was not judged."
)
DIAGNOSTICS = Topic(
    "/diagnostics",
    "diagnostic_msgs/msg/DiagnosticArray",
    "The monitor's rates, lag and gaps, once a second.",
)
RECEIPTS = Topic(
    "/evita/receipts", "evita_ros/msg/Receipt", "How far each listening node has come."
)
MARKERS = Topic(
    "/evita/markers",
    "visualization_msgs/msg/MarkerArray",
    "The traffic, for rviz.",
    is_latched=True,
)
MAP_MARKERS = Topic(
    "/evita/map_markers",
    "visualization_msgs/msg/MarkerArray",
    "The road, for rviz.",
    is_latched=True,
)
INTERACTION_MAP = Topic(
    "/evita/interaction_map",
    "sensor_msgs/msg/Image",
    "The interaction map as an image.",
    is_latched=True,
)
BOARD = Topic(
    "/evita/board",
    "sensor_msgs/msg/Image",
    "The progress, the totals, and the scenario and time on show.",
    is_latched=True,
)
PATH = Topic("/av{}/path", "nav_msgs/msg/Path", "The plan, for viewers.", is_latched=True)
FRAMES = Topic("/tf", "tf2_msgs/msg/TFMessage", "The frames `avK` and `evita_traffic`.")
ORIGIN = Topic("/tf_static", "tf2_msgs/msg/TFMessage", "The frame `evita_local`.", is_latched=True)
AGGREGATED = Topic(
    "/diagnostics_agg",
    "diagnostic_msgs/msg/DiagnosticArray",
    "The campaign, the monitor and the findings, for Robot Monitor.",
)

VIEW_TOPICS = (MARKERS, MAP_MARKERS, INTERACTION_MAP, BOARD, PATH, FRAMES, ORIGIN)
"""What draws the scene in a viewer that does not know our messages."""

VEHICLE_TOPICS = (PLANNING, DECISION, OBSTACLES, TRAFFIC_LIGHTS, ODOMETRY)
SHARED_TOPICS = (
    CLOCK,
    MAP,
    SPARE_MAP,
    SCENARIO,
    WORLD,
    STATUS,
    INTERACTIONS,
    FINDINGS,
    VERDICTS,
    DIAGNOSTICS,
    AGGREGATED,
    RECEIPTS,
)
ASSEMBLED_TOPICS = (MAP, SPARE_MAP, SCENARIO, WORLD, PLANNING, OBSTACLES, TRAFFIC_LIGHTS, ODOMETRY)
"""What the analysis is made from."""

PLANNER_INPUTS = (LANES, MISSION, ODOMETRY, TRAFFIC_LIGHTS, OBSTACLES)
"""What a planner node is sent, in a domain of its own. There they are all latched."""

ALL_TOPICS = VEHICLE_TOPICS + SHARED_TOPICS + VIEW_TOPICS
_BY_PATTERN = {topic.pattern: topic for topic in ALL_TOPICS}


@functools.lru_cache(maxsize=4096)
def find_topic(name: str) -> tuple[Topic, int | None] | None:
    """The topic of that name and its vehicle, if it is one of ours."""
    if match := _OF_A_VEHICLE.fullmatch(name):
        topic = _BY_PATTERN.get("/av{}" + match[2])
        return (topic, int(match[1])) if topic else None
    topic = _BY_PATTERN.get(name)
    return (topic, None) if topic and not topic.is_of_a_vehicle else None
