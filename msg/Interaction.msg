# A vehicle changed its plan (C1), and something explains that (C2): /evita/interactions.

std_msgs/Header header   # stamp: the simulated time that this is about; frame_id: "map"
uint32 scenario          # Scenario.scenario; 0 where there are no scenarios
uint32 step              # steps of 0.1 s since the scenario's start
int64 vehicle

string cause_kind        # as Decision.kind
int64 cause_id           # a vehicle's K, another road user's id, or an element's id in the map
string cause_name        # stands in for an id that is not a number; otherwise empty
float64 cause_distance   # m, from the vehicle's outline; NaN if not known

float64 change           # m, between the old plan and the new, by the measure in the settings
float64 forward          # m, that the last shared state moved along the old plan's heading
float64 left             # m, that it moved to the left
uint8 forward_bin        # of the interaction map, 0 to 10; 5 is the centre
uint8 left_bin           # likewise
string direction         # "F", "FL", "L", "BL", "B", "BR", "R" or "FR"; empty in the centre cell
