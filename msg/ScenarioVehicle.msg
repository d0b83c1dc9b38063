# A vehicle under test, which has the topics /avK/...

int64 id               # K
int64 perception_id    # its id in the other vehicles' Obstacles and decisions
float64 length         # m
float64 width          # m
int64[] route          # the map's lanes that it sets out to drive; empty if not known

# Filled in once the scenario has ended.
string ending          # "arrived", "collided", "off_road", "timed_out", "failed" (its planner) or
                       # "interrupted" (by another's that did); more may come
uint32 last_step       # the last step that it drove to
float64 distance       # m, driven
uint32 clamped_steps   # steps whose plan no car could follow
