# Two Apollos meet head-on as one turns left. docs/validation.md says why.
# Run with `evita simulate examples/apollo_left_turn.yaml --planner apollo`.
map: /apollo/modules/map/data/borregas_ave
vehicles:
  - {start: {lane: 21, s: 20}, speed: 1.6, goal: {lane: 28, s: 10}}
  - {start: {lane: 29, s: 30.9}, speed: 7, goal: {lane: 25, s: 0}}
