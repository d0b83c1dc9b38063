# Scenario files by name. $DATA is EVITA_TEST_DATA.

# A moving start up to a red light, which is green from step 55 to 60.
red_light:
  map: town
  settings: {max_steps: 65}
  vehicles:
    - {start: {lane: 13, s: 45}, speed: 8, goal: {lane: 2, s: 30}}
  lights: {green_steps: 5, first_phase: 2}

# The second comes up fast behind the first, which sets off late.
following:
  map: $DATA/apollo/maps/borregas_ave
  settings: {max_steps: 45}
  vehicles:
    - {start: {lane: 25, s: 80}, speed: 0, goal: {lane: 25, s: 150}, start_step: 15}
    - {start: {lane: 25, s: 52}, speed: 10, goal: {lane: 25, s: 130}}

# Apollo changes lanes behind a car of the reference planner's.
lane_change:
  map: town
  settings: {max_steps: 60, planner: 'apollo,reference'}
  vehicles:
    - {start: {lane: 10, s: 5}, speed: 9, goal: {lane: 2, s: 30}, planner: apollo}
    - {start: {lane: 9, s: 35}, speed: 7, goal: {lane: 7, s: 40}, planner: reference}
  lights: {green_steps: 100, first_phase: 2}

# It is recorded with a routing_map that lacks the car's lanes.
no_route:
  map: town
  settings: {max_steps: 40}
  vehicles:
    - {start: {lane: 46, s: 10}, speed: 3, goal: {lane: 46, s: 60}}
