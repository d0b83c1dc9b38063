# With the example planner, 6 runs a red light and 5 hits it, while 2 arrives and 101 crosses.
map: town
settings: {max_steps: 140}
lights: {green_steps: 40}
vehicles:
  - {id: 2, start: {lane: 4, s: 26}, speed: 8, goal: {lane: 4, s: 60}}
  - {id: 3, start: {lane: 2, s: 5}, speed: 3, goal: {lane: 32, s: 70}}
  - {id: 5, start: {lane: 6, s: 37.05}, speed: 9.42, goal: {lane: 11, s: 70}}
  - {id: 6, start: {lane: 1, s: 71.88}, speed: 5.3, goal: {lane: 8, s: 70}}
pedestrians:
  - {crosswalk: 58, start_step: 20, speed: 2.5}
