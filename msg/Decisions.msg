# The decisions of a Plan without its states, small enough to read: /avK/decision.

std_msgs/Header header   # stamp: the simulated time that this is about; frame_id: "map"
uint32 scenario          # Scenario.scenario; 0 where there are no scenarios
uint32 step              # steps of 0.1 s since the scenario's start
int64 vehicle            # K

string status            # as in Plan
Decision[] decisions
