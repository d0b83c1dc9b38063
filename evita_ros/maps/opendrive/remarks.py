"""What can be amiss in an OpenDRIVE map."""

from apollo_bridge.mapmodel.remarks import RemarkCode


class OpenDriveRemark(RemarkCode):
    UNUSABLE_ROAD = "loss", "roads left out for {cause}"
    UNUSABLE_SIGNAL = "loss", "signals left out for {cause}"
    UNKNOWN_LANE = "loss", "lanes of the unknown type '{type}'"
    UNKNOWN_SIGNAL = "loss", "signals for cars of the unknown type {type}"
    ABSENT_SIGNAL = "loss", "references name the absent signals"
    ABSENT_LANE = "loss", "lanes that lead only to an absent lane"
    IDLE_CONTROL = "loss", "lights and signs that hold no lane"
    UNUSABLE_CROSSWALK = "flaw", "crosswalks left out for {cause}"
    ABSENT_ROAD = "flaw", "{elements} name an absent road"
    SHARED_SIGNAL_ID = "flaw", "signals that share their id with another"
    OPPOSED_LINK = "flaw", "links between lanes of opposite directions were dropped"
    REPEATED_CONTROL = "left_out", "lights and signs that hold no lane, near others that do"
    SPEED_OBJECT = (
        "left_out",
        "objects that CARLA takes for limit signs, where the road's limit holds",
    )
    CONTROLLER = "left_out", "controllers of lights"
    PRIORITY = "left_out", "priorities in the junctions"
