"""An Apollo that someone else drives, which is in real time."""

import threading
import time

import pytest

from apollo import builders
from apollo_bridge import VehicleShape
from apollo_bridge.instances.contract import Address
from evita_ros.analysis.data_faults import MotionCheck
from evita_ros.simulation.apollo.watching import watch
from stand_in import bridge
from stand_in.real_time import RealTime


def watched(stand_in, is_enough, say=print):
    """Each scenario's frames, until they are enough. It may change the stand-in meanwhile."""
    stop, scenarios = threading.Event(), [[]]
    patience = threading.Timer(60, stop.set)
    patience.start()
    try:
        for frame in watch([Address.parse(stand_in.address)], None, VehicleShape(), stop, say):
            if frame is None:
                scenarios.append([])
            elif frame.vehicles:
                scenarios[-1].append(frame)
                if is_enough(scenarios):
                    return [each for each in scenarios if each]
    finally:
        patience.cancel()
    pytest.fail("it never saw enough")


def place(frame):
    return round(frame.vehicles[1].y)


def test_a_car_that_is_put_far_away_begins_another_scenario_and_is_never_seen_in_between():
    with RealTime() as stand_in:

        def is_there(scenarios):
            stand_in.place = (0, 30)
            return place(scenarios[-1][-1]) == 30

        scenarios = watched(stand_in, is_there)
    assert [set(map(place, frames)) for frames in scenarios] == [{0}, {30}]
    assert {op_code for op_code, _, _ in stand_in.clients[0].frames} == {bridge.SUBSCRIBE}


def test_a_shorter_jump_reaches_the_monitors_check_of_the_motion():
    check = MotionCheck()
    with RealTime() as stand_in:

        def is_reported(scenarios):
            frame = scenarios[-1][-1]
            # Again and again, in case one falls into a gap between the poses.
            stand_in.place = (0, 8 * ((frame.step // 30 + 1) % 2))
            check.see(frame)
            return check.faults

        scenarios = watched(stand_in, is_reported)
    assert (len(scenarios), check.faults[0].kind) == (1, "pose_jump")
    assert set(map(place, scenarios[0])) == {0, 8}


@pytest.mark.parametrize("is_sealed", [False, True])
def test_large_plans_are_dropped_unless_they_are_sealed_and_it_says_so(is_sealed):
    said = []
    with RealTime() as stand_in:
        stand_in.is_sealed, stand_in.plan = is_sealed, builders.plan(0, speed=0)
        stand_in.plan.replan_reason = "." * 70_000

        def is_known(scenarios):
            return scenarios[-1][-1].plans or (len(scenarios[-1]) > 3 and "64 kB" in said[-1])

        scenarios = watched(stand_in, is_known, said.append)
    assert any(frame.plans for frames in scenarios for frame in frames) == is_sealed
    assert any("but for messages of over 64 kB" in line for line in said) != is_sealed


def test_the_steps_that_wait_for_their_plans_are_judged_after_a_stop():
    stop, frames = threading.Event(), []
    with RealTime() as stand_in:
        for frame in watch([Address.parse(stand_in.address)], None, VehicleShape(), stop, print):
            if stop.is_set():
                frames.append(frame)
            elif frame and frame.step >= 2:
                time.sleep(0.2)  # for a backlog
                stop.set()
    assert len(frames) > 2
    assert frames[-1] is None
    assert frames[-2].vehicles
