map: town
settings: {max_steps: 30}
vehicles:
  - {start: {lane: 13, s: 10}, speed: 8, goal: {lane: 2, s: 60}}
  - {type: truck, size: [6.5, 2.2], start: {lane: 14, s: 10}, speed: 5, goal: {lane: 14, s: 70}}
lights: {recorded: {signal_south: {0: red, 20: green}}}
pedestrians:
  - {crosswalk: 58}
  - {path: [{lane: 13, s: 50, offset: -4}, {x: 8, y: -40}], start_step: 5}
humans:
  - {type: bus, start: {lane: 13, s: 45}, speed: 3}
  - {type: bicycle, start: {lane: 14, s: 40}, speed: 4, goal: {lane: 14, s: 75}, eagerness: 0.8}
parked:
  - {type: truck, at: {lane: 13, s: 30, offset: -3.5}}
  - {at: {lane: 13, s: 20, offset: -3}, heading: 0.1}
  - {type: obstacle, size: [2, 0.5], at: {x: -6, y: -70}}
recorded:
  - type: motorcycle
    first_step: 5
    states: |
      x, y, heading, speed
      -12.0, -70, 0, 1
      -11.9, -70, 0, 1
      -11.8, -70, 0, 1
      -11.7, -70, 0, 1
      -11.6, -70, 0, 1
      -11.5, -70, 0, 1
