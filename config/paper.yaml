# The paper's Table 1, as set for FrenetiX. Apart from the first two and the last two, these are
# the defaults on the paper's five CommonRoad maps.
# Use it with `evita campaign MAP --config paper.yaml`. docs/reference.md lists every setting.

algorithm: evita
budget: 3h                # generation_budget
population_size: 10       # initial_population_size
max_steps: 200            # max_time_step, in steps of 0.1 s
goal_distance_to_end: 10  # dist_to_end, m
min_vehicles: 2           # min_AVs
max_vehicles: 8           # max_AVs
position_mutation: 50     # min_pos_mod and max_pos_mod, m
min_speed: 0              # min_velocity, m/s
max_speed: 25             # max_velocity, m/s
min_start_speed: 5        # min_init_vel, m/s
max_start_speed: 10       # max_init_vel, m/s

near_miss_gap: 0          # the paper has no near misses
excuse_unavoidable: false # and counts every collision
# max_emergency_slowdown has no setting: it is part of FrenetiX.
# paper_urban.yaml has the paper's values for a town.
