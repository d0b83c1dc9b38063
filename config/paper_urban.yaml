# The paper's Table 1, as set for Apollo on Borregas Avenue. The rest is as in paper.yaml.
# Use it with `evita campaign MAP --config paper_urban.yaml`. docs/reference.md lists every setting.

algorithm: evita
budget: 24h               # generation_budget
max_steps: 300            # max_time_step, in steps of 0.1 s
max_vehicles: 5           # max_AVs
min_green_steps: 50       # min_green_light_duration, in steps of 0.1 s
max_green_steps: 150      # max_green_light_duration
near_miss_gap: 0          # the paper has no near misses
excuse_unavoidable: false # and counts every collision
