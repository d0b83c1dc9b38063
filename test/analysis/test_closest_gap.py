from evita_ros.analysis.approaches import closest_gap
from support import make_frame, make_outcome, make_state, make_trace


def gap_of(*scenes):
    frames = (make_frame(step, *states) for step, states in enumerate(scenes))
    return closest_gap(make_trace(*frames, drives=make_outcome(vehicles=3).drives))


def test_it_is_between_the_outlines_of_the_nearest_two_at_their_nearest():
    scenes = ([make_state(1), make_state(2, 50), make_state(3, x)] for x in (80, 55.5, 60))
    assert gap_of(*scenes) == 1.5


def test_those_that_were_never_there_together_have_none():
    assert gap_of([make_state(1)], [make_state(2)]) is None
