# What a simulator knows of one step, besides its vehicles' own topics: /evita/world.

std_msgs/Header header   # stamp: the simulated time that this is about; frame_id: "map"
uint32 scenario          # Scenario.scenario; 0 where there are no scenarios
uint32 step              # steps of 0.1 s since the scenario's start

uint32 skipped_steps     # how many steps right before this one the source leaves out on purpose
int64[] vehicles         # those in the scene; each sends an Obstacles and a Plan for this step
RoadUser[] others        # road users that are not judged, whether anyone perceives them or not
Light[] lights           # the colours of the one signal controller
