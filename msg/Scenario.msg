# One scenario: /evita/scenario, latched. It is published at its start and again at its end.

std_msgs/Header header   # stamp: the simulated time of `step`; frame_id: "map"
uint32 scenario          # its id in the campaign; it rises within a run
uint32 step              # 0 at the start; the last step at the end

string run                      # differs between one campaign or replay and the next
builtin_interfaces/Time start   # the simulated time of step 0
bool has_ended
string error                    # why the set-up failed, if that ended it; otherwise empty
bool has_world                  # whether /evita/world has a message for every step
string map_sha256               # Map.sha256 of its map; empty if it has none
string settings_json            # the thresholds to judge it by, as a JSON object; may be empty
ScenarioVehicle[] vehicles
