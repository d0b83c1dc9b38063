"""cyber_bridge's frames, and the channels that the stand-in knows."""

import struct

REGISTER, SUBSCRIBE, ANNOUNCE, PUBLISH = 1, 2, 3, 4

POSE = "/apollo/localization/pose"
CHASSIS = "/apollo/canbus/chassis"
OBSTACLES = "/apollo/perception/obstacles"
LIGHTS = "/apollo/perception/traffic_light"
REQUEST = "/apollo/routing_request"
RESPONSE = "/apollo/routing_response"
HISTORY = "/apollo/routing_response_history"
COMMAND = "/apollo/planning/command"
PREDICTION = "/apollo/prediction"
PLAN = "/apollo/planning"

TYPES = {
    POSE: "apollo.localization.LocalizationEstimate",
    CHASSIS: "apollo.canbus.Chassis",
    OBSTACLES: "apollo.perception.PerceptionObstacles",
    LIGHTS: "apollo.perception.TrafficLightDetection",
    REQUEST: "apollo.routing.RoutingRequest",
    RESPONSE: "apollo.routing.RoutingResponse",
    HISTORY: "apollo.routing.RoutingResponse",
    PREDICTION: "apollo.prediction.PredictionObstacles",
    PLAN: "apollo.planning.ADCTrajectory",
}

_COUNT = struct.Struct("<I")


def frame(op, channel, content):
    name = channel.encode()
    return bytes([op]) + _COUNT.pack(len(name)) + name + _COUNT.pack(len(content)) + content


def take_frame(buffer):
    """Remove a whole frame from a bytearray and give its op code and blobs, or else None.

    Raises ValueError for an unknown op code.
    """
    if not buffer:
        return None
    op, at, count = buffer[0], 1, 2
    if not REGISTER <= op <= PUBLISH:
        raise ValueError(f"unknown op code {op}")
    if op == REGISTER:
        if len(buffer) < 5:
            return None
        at, count = 5, _COUNT.unpack_from(buffer, 1)[0]
    blobs = []
    for _ in range(count):
        if len(buffer) < at + 4:
            return None
        end = at + 4 + _COUNT.unpack_from(buffer, at)[0]
        if len(buffer) < end:
            return None
        blobs.append(bytes(buffer[at + 4 : end]))
        at = end
    del buffer[:at]
    return op, blobs
