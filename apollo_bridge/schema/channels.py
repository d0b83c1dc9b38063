"""Apollo's channels and the type of message on each."""

from typing import Any

from protobuf import Message

from apollo_bridge.schema.canbus_pb import Chassis
from apollo_bridge.schema.clock_pb import Clock
from apollo_bridge.schema.localization_pb import LocalizationEstimate
from apollo_bridge.schema.perception_pb import PerceptionObstacles, TrafficLightDetection
from apollo_bridge.schema.planning_pb import ADCTrajectory
from apollo_bridge.schema.prediction_pb import PredictionObstacles
from apollo_bridge.schema.routing_pb import RoutingRequest, RoutingResponse

CLOCK = "/clock"
POSE = "/apollo/localization/pose"
CHASSIS = "/apollo/canbus/chassis"
OBSTACLES = "/apollo/perception/obstacles"
TRAFFIC_LIGHTS = "/apollo/perception/traffic_light"
PREDICTION = "/apollo/prediction"
PLANNING = "/apollo/planning"
ROUTING_REQUEST = "/apollo/routing_request"
ROUTING_RESPONSE = "/apollo/routing_response"
ROUTING_HISTORY = "/apollo/routing_response_history"

MESSAGE_TYPES: dict[str, type[Message[Any]]] = {
    POSE: LocalizationEstimate,
    CHASSIS: Chassis,
    OBSTACLES: PerceptionObstacles,
    TRAFFIC_LIGHTS: TrafficLightDetection,
    PREDICTION: PredictionObstacles,
    PLANNING: ADCTrajectory,
    ROUTING_REQUEST: RoutingRequest,
    ROUTING_RESPONSE: RoutingResponse,
    ROUTING_HISTORY: RoutingResponse,
}
"""Of a drive. Each has a header."""

BRIDGED_TYPES: dict[str, type[Message[Any]]] = {**MESSAGE_TYPES, CLOCK: Clock}
