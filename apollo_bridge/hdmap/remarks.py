"""What can be amiss in an HD map."""

from apollo_bridge.mapmodel.remarks import RemarkCode


class HdMapRemark(RemarkCode):
    UNNAMED = "flaw", "elements without an id were given one"
    DUPLICATE_ID = "defect", "ids used twice; as in Apollo, the last one counts"
    NO_CENTRE = "loss", "lanes left out for lack of a centre line"
    NO_CENTRE_NO_CARS = "flaw", "lanes that are not for cars, left out for lack of a centre line"
    NO_LENGTH = "flaw", "lanes of no length were left out, and the lanes at their ends linked"
    STATED_SHORTER = "defect", "lanes that state less than their length, and get no task beyond it"
    TIGHT_U_TURN = "left_out", "U-turns that are too tight for Apollo's router"
    TWO_WAY = "left_out", "the second direction of two-way lanes, which Apollo never drives"
    NO_BOUNDARIES = "defect", "lanes without boundaries were drawn {width} m wide"
    UNKNOWN_USE = "defect", "lanes of no known type, which Apollo's router does not use"
    ABSENT_NEIGHBOUR = "defect", "neighbours that are not in the map were dropped from"
    SEVERAL_NEIGHBOURS = "defect", "CommonRoad allows one neighbour a side; kept the nearest of"
    ABSENT_SUCCESSOR = "defect", "links to absent lanes were dropped"
    UNDECLARED_LINK = "defect", "links that only the geometry has, and Apollo cannot use"
    UNSUPPORTED = "left_out", "left out, as CommonRoad has no such element"
    CROSSWALK_WITHOUT_AREA = "defect", "crosswalks left out for lack of an area"
    EMPTY_JUNCTION = "defect", "junctions left out for lack of lanes"
    UNPLACED_CONTROL = "defect", "left out, as they overlap no lane"
    IDLE_SIGNAL = "defect", "signals that overlap no lane, and so stop nobody"
    UNTIED_CONTROL = "loss", "signals and signs whose line crosses a lane that they do not overlap"
    CROSSED_OUTLINE = "flaw", "lanes whose outline crosses itself"
    UNHELD_APPROACH = "defect", "lanes that enter a signalled junction with no signal or sign"
