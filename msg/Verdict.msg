# The monitor is done with a scenario: /evita/verdicts. Its interactions and findings came before.

std_msgs/Header header   # stamp: the simulated time that this is about; frame_id: "map"
uint32 scenario          # Scenario.scenario; 0 where there are no scenarios
uint32 step              # steps of 0.1 s since the scenario's start

uint32 judged_steps
uint32 incomplete_steps   # steps left out, or judged though a message never came
uint32 interactions       # how many were published
uint32 findings           # likewise
string[] not_judged       # each check that could not be made: "interactions" or a Finding.kind
string[] reasons          # what each of those lacked
