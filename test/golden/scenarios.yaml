# Scenario files by name. $DATA is EVITA_TEST_DATA, $GOLDEN this folder, and $EXAMPLES examples/.

highway_reference:
  map: highway
  seed: 3964924996
  vehicles:
    - {start: {lane: 4, s: 3.3}, speed: 0.41, goal: {lane: 23, s: 90.04}}
    - {start: {lane: 21, s: 54.42}, speed: 23.37, goal: {lane: 21, s: 90.11}}
    - {start: {lane: 1, s: 77.27}, speed: 0.83, goal: {lane: 24, s: 70.56}}
    - {start: {lane: 11, s: 55.07}, speed: 0.7, goal: {lane: 23, s: 90.04}}

merge_reference:
  map: merge
  seed: 2613022947
  vehicles:
    - {start: {lane: 12, s: 41.3}, speed: 9.72, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 1, s: 72.14}, speed: 13.13, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 2, s: 48.58}, speed: 22.22, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 31, s: 17.88}, speed: 14.28, goal: {lane: 31, s: 40.0}}

two_way_reference:
  map: two_way
  seed: 3964924996
  vehicles:
    - {start: {lane: 5, s: 1.89}, speed: 0.41, goal: {lane: 5, s: 36.31}}
    - {start: {lane: 16, s: 31.55}, speed: 15.16, goal: {lane: 15, s: 36.21}}
    - {start: {lane: 14, s: 19.33}, speed: 18.63, goal: {lane: 15, s: 36.21}}
    - {start: {lane: 1, s: 33.24}, speed: 4.39, goal: {lane: 5, s: 36.31}}

weave_reference:
  map: weave
  seed: 3964924996
  vehicles:
    - {start: {lane: 21, s: 0.1}, speed: 16.67, goal: {lane: 21, s: 30.0}}
    - {start: {lane: 1, s: 36.48}, speed: 4.39, goal: {lane: 21, s: 30.0}}
    - {start: {lane: 12, s: 14.98}, speed: 10.56, goal: {lane: 22, s: 30.27}}
    - {start: {lane: 11, s: 15.51}, speed: 11.35, goal: {lane: 22, s: 30.27}}

town_lights:
  map: town
  seed: 1369798745
  vehicles:
    - {start: {lane: 47, s: 71.19}, speed: 4.28, goal: {lane: 8, s: 70.0}}
    - {start: {lane: 9, s: 18.58}, speed: 13.41, goal: {lane: 7, s: 70.0}}
    - {start: {lane: 4, s: 48.77}, speed: 11.06, goal: {lane: 48, s: 70.0}}
  lights: {green_steps: 65, first_phase: 3}
  pedestrians:
    - {id: 101, crosswalk: 55, start_step: 27, speed: 1.53, reversed: true}
    - {id: 102, crosswalk: 63, start_step: 108, speed: 0.82, reversed: false}

town_pedestrian:
  map: town
  seed: 1874364848
  vehicles:
    - {start: {lane: 13, s: 6.72}, speed: 11.18, goal: {lane: 8, s: 70.0}}
    - {start: {lane: 31, s: 19.14}, speed: 11.18, goal: {lane: 7, s: 70.0}}
  lights: {green_steps: 55, first_phase: 2}
  pedestrians:
    - {id: 101, crosswalk: 62, start_step: 68, speed: 0.95, reversed: true}

town_yield_sign:
  map: town
  seed: 3997073654
  vehicles:
    - {start: {lane: 6, s: 34.38}, speed: 12.22, goal: {lane: 11, s: 70.0}}
    - {start: {lane: 47, s: 62.05}, speed: 7.72, goal: {lane: 46, s: 70.0}}
    - {start: {lane: 45, s: 70.5}, speed: 4.58, goal: {lane: 11, s: 70.0}}
  lights: {green_steps: 114, first_phase: 1}
  pedestrians:
    - {id: 101, crosswalk: 63, start_step: 9, speed: 1.11, reversed: false}

town_stop_sign:
  map: town
  seed: 2613022947
  vehicles:
    - {start: {lane: 29, s: 52.03}, speed: 10.53, goal: {lane: 32, s: 70.0}}
    - {start: {lane: 2, s: 62.76}, speed: 9.58, goal: {lane: 32, s: 70.0}}
    - {start: {lane: 5, s: 38.86}, speed: 13.38, goal: {lane: 11, s: 70.0}}
    - {start: {lane: 6, s: 45.72}, speed: 8.04, goal: {lane: 48, s: 70.0}}
  lights: {green_steps: 122, first_phase: 2}
  pedestrians:
    - {id: 101, crosswalk: 57, start_step: 49, speed: 1.19, reversed: true}

town_late_starts:
  map: town
  seed: 161328693
  vehicles:
    - {start: {lane: 4, s: 4.7}, speed: 0, goal: {lane: 48, s: 70.0}, start_step: 30}
    - {start: {lane: 2, s: 50.48}, speed: 7.46, goal: {lane: 30, s: 70.0}}
    - {start: {lane: 14, s: 15.96}, speed: 0, goal: {lane: 14, s: 70.0}, start_step: 55}
    - {start: {lane: 6, s: 8.43}, speed: 13.41, goal: {lane: 46, s: 70.0}}
  lights: {green_steps: 143, first_phase: 1}
  pedestrians:
    - {id: 101, crosswalk: 56, start_step: 75, speed: 1.75, reversed: false}

merge_late_start:
  map: merge
  seed: 3964924996
  vehicles:
    - {start: {lane: 2, s: 4.09}, speed: 0.41, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 21, s: 36.68}, speed: 0, goal: {lane: 31, s: 40.0}, start_step: 20}
    - {start: {lane: 12, s: 32.61}, speed: 22.22, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 1, s: 72.96}, speed: 4.39, goal: {lane: 31, s: 40.0}}

town_stated_decisions:
  map: town
  settings: {replan_measure: largest, largest_threshold: 1.5, cause_source: decisions}
  seed: 1874364848
  vehicles:
    - {start: {lane: 13, s: 6.72}, speed: 11.18, goal: {lane: 8, s: 70.0}}
    - {start: {lane: 31, s: 19.14}, speed: 11.18, goal: {lane: 7, s: 70.0}}
  lights: {green_steps: 55, first_phase: 2}
  pedestrians:
    - {id: 101, crosswalk: 62, start_step: 68, speed: 0.95, reversed: true}

town_new_decisions:
  map: town
  settings: {cause_source: new_decisions}
  seed: 2617721224
  vehicles:
    - {start: {lane: 30, s: 39.79}, speed: 11.18, goal: {lane: 30, s: 70.0}}
    - {start: {lane: 31, s: 33.17}, speed: 11.18, goal: {lane: 12, s: 70.0}}
    - {start: {lane: 29, s: 74.56}, speed: 2.24, goal: {lane: 8, s: 70.0}}
  lights: {green_steps: 123, first_phase: 3}
  pedestrians:
    - {id: 101, crosswalk: 62, start_step: 2, speed: 1.76, reversed: false}
    - {id: 102, crosswalk: 62, start_step: 124, speed: 1.78, reversed: true}

merge_short_sight:
  map: merge
  settings: {sensing_range: 15}
  seed: 2613022947
  vehicles:
    - {start: {lane: 12, s: 41.3}, speed: 9.72, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 1, s: 72.14}, speed: 13.13, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 2, s: 48.58}, speed: 22.22, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 31, s: 17.88}, speed: 14.28, goal: {lane: 31, s: 40.0}}

merge_idm:
  map: merge
  settings: {planner: '$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 2613022947
  vehicles:
    - {start: {lane: 12, s: 41.3}, speed: 9.72, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 1, s: 72.14}, speed: 13.13, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 2, s: 48.58}, speed: 22.22, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 31, s: 17.88}, speed: 14.28, goal: {lane: 31, s: 40.0}}

weave_idm:
  map: weave
  settings: {planner: '$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 1874364848
  vehicles:
    - {start: {lane: 22, s: 0.59}, speed: 16.67, goal: {lane: 22, s: 30.27}}
    - {start: {lane: 11, s: 11.61}, speed: 12.36, goal: {lane: 22, s: 30.27}}
    - {start: {lane: 11, s: 46.55}, speed: 1.01, goal: {lane: 21, s: 30.0}}
    - {start: {lane: 2, s: 12.16}, speed: 16.67, goal: {lane: 21, s: 30.0}}

town_idm:
  map: town
  settings: {planner: '$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 1369798745
  vehicles:
    - {start: {lane: 47, s: 71.19}, speed: 4.28, goal: {lane: 8, s: 70.0}}
    - {start: {lane: 9, s: 18.58}, speed: 13.41, goal: {lane: 7, s: 70.0}}
    - {start: {lane: 4, s: 48.77}, speed: 11.06, goal: {lane: 48, s: 70.0}}
  lights: {green_steps: 65, first_phase: 3}
  pedestrians:
    - {id: 101, crosswalk: 55, start_step: 27, speed: 1.53, reversed: true}
    - {id: 102, crosswalk: 63, start_step: 108, speed: 0.82, reversed: false}

town_idm_pedestrians:
  map: town
  settings: {planner: '$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 3997073654
  vehicles:
    - {start: {lane: 6, s: 34.38}, speed: 12.22, goal: {lane: 11, s: 70.0}}
    - {start: {lane: 47, s: 62.05}, speed: 7.72, goal: {lane: 46, s: 70.0}}
    - {start: {lane: 45, s: 70.5}, speed: 4.58, goal: {lane: 11, s: 70.0}}
  lights: {green_steps: 114, first_phase: 1}
  pedestrians:
    - {id: 101, crosswalk: 63, start_step: 9, speed: 1.11, reversed: false}

merge_frenetix:
  map: merge
  settings: {planner: frenetix, max_steps: 50}
  seed: 2613022947
  vehicles:
    - {start: {lane: 12, s: 41.3}, speed: 9.72, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 1, s: 72.14}, speed: 13.13, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 2, s: 48.58}, speed: 22.22, goal: {lane: 31, s: 40.0}}
    - {start: {lane: 31, s: 17.88}, speed: 14.28, goal: {lane: 31, s: 40.0}}

town_frenetix:
  map: town
  settings: {planner: frenetix, max_steps: 80}
  seed: 3026431988
  vehicles:
    - {start: {lane: 30, s: 41.02}, speed: 11.18, goal: {lane: 30, s: 70.0}}
    - {start: {lane: 1, s: 73.19}, speed: 1.66, goal: {lane: 12, s: 70.0}}
  lights: {green_steps: 84, first_phase: 0}
  pedestrians:
    - {id: 101, crosswalk: 56, start_step: 84, speed: 1.76, reversed: true}

weave_mixed:
  map: weave
  settings: {planner: 'reference,$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 3964924996
  vehicles:
    - {start: {lane: 21, s: 0.1}, speed: 16.67, goal: {lane: 21, s: 30.0}, planner: reference}
    - {start: {lane: 1, s: 36.48}, speed: 4.39, goal: {lane: 21, s: 30.0}, planner: IdmPlanner}
    - {start: {lane: 12, s: 14.98}, speed: 10.56, goal: {lane: 22, s: 30.27}, planner: reference}
    - {start: {lane: 11, s: 15.51}, speed: 11.35, goal: {lane: 22, s: 30.27}, planner: IdmPlanner}

town_mixed:
  map: town
  settings: {planner: 'reference,$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 161328693
  vehicles:
    - {start: {lane: 4, s: 4.7}, speed: 10.11, goal: {lane: 48, s: 70.0}, planner: IdmPlanner}
    - {start: {lane: 2, s: 50.48}, speed: 7.46, goal: {lane: 30, s: 70.0}, planner: reference}
    - {start: {lane: 14, s: 15.96}, speed: 11.18, goal: {lane: 14, s: 70.0}, planner: IdmPlanner}
    - {start: {lane: 6, s: 8.43}, speed: 13.41, goal: {lane: 46, s: 70.0}, planner: reference}
  lights: {green_steps: 143, first_phase: 1}
  pedestrians:
    - {id: 101, crosswalk: 56, start_step: 75, speed: 1.75, reversed: false}

town_rear_end:
  map: town
  settings: {planner: 'reference,$GOLDEN/planners.py:Blind', max_steps: 120}
  vehicles:
    - {start: {lane: 9, s: 50}, speed: 5, goal: {lane: 7, s: 40}, planner: reference}
    - {start: {lane: 9, s: 5}, speed: 9, goal: {lane: 7, s: 40}, planner: Blind}
  lights: {green_steps: 150, first_phase: 0}

town_crossing_collision:
  map: town
  settings: {planner: '$GOLDEN/planners.py:Blind'}
  vehicles:
    - {start: {lane: 31, s: 40}, speed: 8, goal: {lane: 4, s: 30}}
    - {start: {lane: 29, s: 40}, speed: 8, goal: {lane: 1, s: 30}}

town_off_road:
  map: town
  settings: {planner: '$GOLDEN/planners.py:Unsteered', max_steps: 200}
  seed: 3997073654
  vehicles:
    - {start: {lane: 6, s: 34.38}, speed: 12.22, goal: {lane: 11, s: 70.0}}
    - {start: {lane: 47, s: 62.05}, speed: 7.72, goal: {lane: 46, s: 70.0}}
    - {start: {lane: 45, s: 70.5}, speed: 4.58, goal: {lane: 11, s: 70.0}}
  lights: {green_steps: 114, first_phase: 1}
  pedestrians:
    - {id: 101, crosswalk: 63, start_step: 9, speed: 1.11, reversed: false}

weave_off_road:
  map: weave
  settings: {planner: '$GOLDEN/planners.py:Unsteered'}
  seed: 3964924996
  vehicles:
    - {start: {lane: 21, s: 0.1}, speed: 16.67, goal: {lane: 21, s: 30.0}}
    - {start: {lane: 1, s: 36.48}, speed: 4.39, goal: {lane: 21, s: 30.0}}
    - {start: {lane: 12, s: 14.98}, speed: 10.56, goal: {lane: 22, s: 30.27}}
    - {start: {lane: 11, s: 15.51}, speed: 11.35, goal: {lane: 22, s: 30.27}}

merge_planner_failure:
  map: merge
  settings: {planner: 'reference,$GOLDEN/planners.py:Raising'}
  seed: 1874364848
  vehicles:
    - {start: {lane: 2, s: 59.43}, speed: 8.44, goal: {lane: 31, s: 40.0}, planner: reference}
    - {start: {lane: 3, s: 81.33}, speed: 5.67, goal: {lane: 31, s: 40.0}, planner: Raising}
    - {start: {lane: 11, s: 5.04}, speed: 20.81, goal: {lane: 31, s: 40.0}, planner: reference}

borregas_reference:
  map: $DATA/apollo/maps/borregas_ave
  seed: 3964924996
  vehicles:
    - {start: {lane: 26, s: 187.99}, speed: 7.56, goal: {lane: 16, s: 15.9}}
    - {start: {lane: 26, s: 111.96}, speed: 11.17, goal: {lane: 9, s: 26.31}}
    - {start: {lane: 26, s: 36.17}, speed: 11.17, goal: {lane: 5, s: 32.62}}
    - {start: {lane: 4, s: 32.7}, speed: 7.03, goal: {lane: 25, s: 189.76}}
  lights: {green_steps: 75, first_phase: 2}

borregas_lights:
  map: $DATA/apollo/maps/borregas_ave
  seed: 3141116543
  vehicles:
    - {start: {lane: 25, s: 137.52}, speed: 9.72, goal: {lane: 25, s: 189.76}}
    - {start: {lane: 19, s: 105.79}, speed: 15.64, goal: {lane: 22, s: 15.05}}
    - {start: {lane: 20, s: 73.56}, speed: 9.79, goal: {lane: 6, s: 37.99}}
    - {start: {lane: 13, s: 21.72}, speed: 2.1, goal: {lane: 7, s: 38.1}}
  lights: {green_steps: 88, first_phase: 3}

borregas_idm:
  map: $DATA/apollo/maps/borregas_ave
  settings: {planner: '$EXAMPLES/idm_planner.py:IdmPlanner'}
  seed: 1874364848
  vehicles:
    - {start: {lane: 31, s: 16.31}, speed: 8.95, goal: {lane: 22, s: 15.05}}
    - {start: {lane: 26, s: 102.45}, speed: 11.17, goal: {lane: 10, s: 26.27}}
    - {start: {lane: 32, s: 36.01}, speed: 1.22, goal: {lane: 9, s: 26.31}}
    - {start: {lane: 13, s: 27.94}, speed: 3.0, goal: {lane: 6, s: 37.99}}
  lights: {green_steps: 148, first_phase: 1}

cologne_reference:
  map: $DATA/commonroad/paper/DEU_Cologne-79_2_I-1.cr.xml
  seed: 3141116543
  vehicles:
    - {start: {lane: 35, s: 9.32}, speed: 11.75, goal: {lane: 23, s: 14.76}}
    - {start: {lane: 22, s: 24.63}, speed: 7.12, goal: {lane: 3, s: 17.18}}
    - {start: {lane: 4, s: 16.98}, speed: 2.1, goal: {lane: 23, s: 14.76}}

us101_reference:
  map: $DATA/commonroad/paper/USA_US101-9_1_T-1.xml
  seed: 3141116543
  vehicles:
    - {start: {lane: 23, s: 119.56}, speed: 13.13, goal: {lane: 24, s: 30.21}}
    - {start: {lane: 39, s: 59.33}, speed: 14.28, goal: {lane: 24, s: 30.21}}
    - {start: {lane: 33, s: 56.12}, speed: 9.79, goal: {lane: 24, s: 30.21}}
    - {start: {lane: 37, s: 130.58}, speed: 5.98, goal: {lane: 24, s: 30.21}}

urban_lanelet2:
  map: $DATA/lanelet2/urban-1_lanelets_utm.osm
  seed: 3964924996
  vehicles:
    - {start: {lane: 10, s: 3.22}, speed: 0.41, goal: {lane: 10, s: 68.81}}
    - {start: {lane: 15, s: 108.19}, speed: 13.88, goal: {lane: 2, s: 72.59}}
    - {start: {lane: 1, s: 70.8}, speed: 0.83, goal: {lane: 21, s: 189.33}}
    - {start: {lane: 15, s: 34.95}, speed: 13.88, goal: {lane: 2, s: 72.59}}

town01_opendrive:
  map: $DATA/opendrive/Town01.xodr
  settings: {max_steps: 100}
  seed: 3964924996
  vehicles:
    - {start: {lane: 13, s: 9.18}, speed: 0.41, goal: {lane: 22, s: 92.23}}
    - {start: {lane: 37, s: 47.05}, speed: 1.46, goal: {lane: 41, s: 98.28}}
    - {start: {lane: 22, s: 147.73}, speed: 4.99, goal: {lane: 18, s: 292.93}}
    - {start: {lane: 1, s: 31.17}, speed: 0.83, goal: {lane: 32, s: 237.25}}
