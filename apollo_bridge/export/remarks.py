"""What writing CommonRoad leaves out or makes up."""

from apollo_bridge.mapmodel.remarks import RemarkCode


class ExportRemark(RemarkCode):
    NO_COLOUR = "left_out", "signals with no recorded colour are inactive"
    NOT_IN_MAP = "left_out", "recorded signals that are not in the map"
    NO_INCOMING = "left_out", "junctions that no lane leads into, and so no intersections"
    SEVERAL_STOP_LINES = "left_out", "CommonRoad allows one stop line a lane; kept the main one of"
    LATE_OBSTACLE = "flaw", "obstacles that appear later also have a state at step 0"
    BRIEF_OBSTACLE = "left_out", "obstacles seen at step 0 alone were left out"
