from evita_ros.analysis.approaches import closest_gap, sketch_of
from support import make_frame, make_outcome, make_state, make_trace


def gap_of(*scenes):
    frames = (make_frame(step, *states) for step, states in enumerate(scenes))
    return closest_gap(make_trace(*frames, drives=make_outcome(vehicles=3).drives))


def test_it_is_between_the_outlines_of_the_nearest_two_at_their_nearest():
    scenes = ([make_state(1), make_state(2, 50), make_state(3, x)] for x in (80, 55.5, 60))
    assert gap_of(*scenes) == 1.5


def test_those_that_were_never_there_together_have_none():
    assert gap_of([make_state(1)], [make_state(2)]) is None


def sketch(scene, steps):
    frames = (make_frame(step, *scene(step)) for step in range(steps))
    return sketch_of(make_trace(*frames, drives=make_outcome(vehicles=3).drives))


def test_a_sketch_has_every_fifth_place_and_how_near_a_pair_came():
    def scene(step):
        return make_state(1, min(step, 10)), make_state(2, 16), make_state(3, y=50)

    found = sketch(scene, 16)
    assert found.tracks[1] == ((0, 0), (5, 0), (10, 0), (10, 0))
    # The last 2 m were closing at 10 m/s.
    assert found.approaches == ((1, 2, (10, 2.0, 0.2, 0.0)),)


def test_two_that_stand_askew_are_in_a_standoff_and_two_abreast_are_not():
    def scene(_):
        return make_state(1), make_state(2, y=3.5), make_state(3, 7, heading=1.5)

    standoffs = {(one, other): its.standoff for one, other, its in sketch(scene, 30).approaches}
    assert standoffs == {(1, 2): 0, (1, 3): 3, (2, 3): 3}
