# FrenetiX and its scenarios as the paper's replication package has them, which is less safe than
# our defaults. The rest of the paper's Table 1 is our default on its five maps; see paper.yaml.
# Use it with `evita campaign MAP --config config/paper_frenetix.yaml`.
# docs/planners.md says what still differs from the authors' runs.

algorithm: evita
planner: frenetix
planner_options:
  collision_weight: 0     # no cost for the probability of a collision
  replan_steps: 3
  horizon_steps: 40
  largest_offset: 4       # m
  arrival_step: 100       # the middle of the time that a goal allows

max_steps: 200
max_start_delay: 15       # steps
fair_start: false         # they check only a gap of 2 s in one lane

near_miss_gap: 0          # the paper has no near misses
excuse_unavoidable: false # and counts every collision
