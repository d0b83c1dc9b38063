"""What can be amiss in an OpenDRIVE map."""

from apollo_bridge.mapmodel.remarks import RemarkCode


class OpenDriveRemark(RemarkCode):
    UNUSABLE_ROAD = "defect", "roads left out for {cause}"
    UNUSABLE_SIGNAL = "defect", "signals left out for {cause}"
    UNUSABLE_CROSSWALK = "flaw", "crosswalks left out for {cause}"
    ABSENT_ROAD = "flaw", "{elements} name an absent road"
    ABSENT_SIGNAL = "defect", "references name the absent signals"
    SHARED_SIGNAL_ID = "flaw", "signals that share their id with another"
    OPPOSED_LINK = "flaw", "links between lanes of opposite directions were dropped"
    IDLE_CONTROL = "left_out", "lights and signs that hold no car"
    CONTROLLER = "left_out", "controllers of lights"
    PRIORITY = "left_out", "priorities in the junctions"
    BRIDGE = (
        "defect",
        "lanes pass over others, but the simulation is flat, so vehicles there can meet",
    )
