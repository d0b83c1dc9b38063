# What a planner does about one element of the scene.

string action   # "stop", "follow", "yield", "overtake" or "nudge"; more may come
string kind     # a RoadUser.kind, "light", "stop_sign", "yield_sign" or "crosswalk"; more may come
int64 id        # a road user's id as the vehicle perceives it, or the element's id in the map
string name     # stands in for an id that is not a number; otherwise empty
