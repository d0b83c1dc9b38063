# FrenetiX with the options of the paper's replication package, which are less safe than its own
# defaults. The rest of the paper's Table 1 is our default on its five maps; see paper.yaml.
# Use it with `evita campaign MAP --config paper_frenetix.yaml`.
# docs/planners.md says what still differs from the authors' runs.

planner: frenetix
planner_options:
  collision_weight: 0     # no cost for the probability of a collision
  replan_steps: 3
  horizon_steps: 40
  largest_offset: 4       # m

near_miss_gap: 0          # the paper has no near misses
excuse_unavoidable: false # and counts every collision
