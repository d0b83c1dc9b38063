"""Noise is no collision, and a collision is not lost in noise."""

import pytest

from apollo.builders import LENGTH, WIDTH, car, walker, write_record
from evita_ros.core.vehicle import VehicleState
from logs.recording import analysed, cruising, found, noisy, sighting


def with_others(folder, seen, seconds=4, **options):
    return analysed(write_record(folder / "r", cruising(seconds, seen)), **options)


def doubts(result):
    rows = (one for one in result.left_out if one.reason == "doubtful_contact")
    return [(one.first_step, one.last_step) for one in rows]


def box(id_, x, y, speed):
    return sighting(VehicleState(id=id_, x=x, y=y, heading=0, speed=speed, length=4.5, width=1.8))


@pytest.mark.parametrize("last", [20, 21])
def test_a_box_that_flickers_into_the_vehicle_is_listed_and_no_collision(tmp_path, last):
    def seen(time):
        return [car(5, (10 * time, 1.0 if 20 <= round(10 * time) <= last else 3.0), speed=10)]

    result = with_others(tmp_path, seen)
    assert (found(result), doubts(result)) == ([], [(20, last)])


def test_the_vehicles_own_echo_is_no_collision(tmp_path):
    result = with_others(tmp_path, lambda time: [car(5, (10 * time - 1, 0), speed=10)] * (time > 1))
    assert (found(result), doubts(result)) == ([], [(11, 40)])


def test_a_brief_ghost_in_the_way_counts_only_if_the_setting_allows(tmp_path):
    def seen(time):
        return [walker(5, (22.5, 0))] * (1.5 <= time <= 2.2)

    assert found(with_others(tmp_path, seen)) == [("collision", 20)]
    assert found(with_others(tmp_path, seen, min_sighting_time=1)) == []


def test_a_centimetre_of_exact_overlap_at_the_last_step_is_a_collision(tmp_path):
    result = with_others(tmp_path, lambda time: [car(5, (40 + LENGTH - 0.01, 0))])
    assert (found(result), doubts(result)) == ([("collision", 40)], [])


@pytest.mark.parametrize("every", [1, 7, 20])
def test_new_ids_neither_hide_nor_repeat_a_collision(tmp_path, every):
    result = with_others(tmp_path, lambda time: [car(round(10 * time) // every, (24.5, 0))])
    assert found(result) == [("collision", 20)]
    assert result.perceived_ids == {2: tuple(range(40 // every + 1))}


def test_a_doubled_track_is_one_collision_and_two_cars_are_two(tmp_path):
    doubled = with_others(tmp_path, lambda time: [car(5, (24.5, 0)), car(6, (24.7, 0.1))])
    assert (found(doubled), doubts(doubled)) == ([("collision", 20)], [])
    two = with_others(tmp_path, lambda time: [car(5, (24.5, 1.2)), car(6, (24.5, -1.2))])
    assert found(two) == [("collision", 20)] * 2


def test_the_vehicles_shape_can_be_set(tmp_path):
    def parked(time):
        return [car(5, (24.5, WIDTH + 0.1))]

    assert found(with_others(tmp_path, parked)) == [("near_miss", 31)]
    assert found(with_others(tmp_path, parked, vehicle_width=2.4)) == [("collision", 20)]
    longer = {"vehicle_width": 2.4, "vehicle_length": LENGTH + 3, "rear_overhang": 2.043}
    assert found(with_others(tmp_path, parked, **longer)) == [("collision", 18)]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("speed", [0.0, 10.0])
def test_noise_adds_no_collision_and_repeats_no_near_miss(tmp_path, seed, speed):
    """One car keeps 0.35 m to the left, one 0.8 m ahead, and one passes 0.35 m to the right."""

    def seen(time):
        return [
            box(1, speed * time, 2.3, speed),
            box(2, speed * time + 5.5, 0, speed),
            box(3, (speed + 4) * time - 20, -2.3, speed + 4),
        ]

    messages = list(noisy(cruising(10, seen, speed), seed))
    findings = analysed(write_record(tmp_path / "r", messages)).outcome.findings
    assert {one.kind for one in findings} <= {"near_miss"}
    assert len({one.vehicles for one in findings}) == len(findings)


def test_a_real_collision_is_found_once_in_the_same_noise_or_else_listed(tmp_path):
    """The outlines meet at step 42. What comes out of a long dropout inside the car is in doubt."""
    clean, hits = cruising(8, lambda time: [box(1, 13 + 8 * time, 0, 8)]), 0
    for seed in range(20):
        result = analysed(write_record(tmp_path / "r", list(noisy(clean, seed))))
        assert [kind for kind, step in found(result) if step >= 38] in ([], ["collision"])
        assert found(result) or any(last - first > 5 for first, last in doubts(result))
        hits += len(found(result))
    assert 18 <= hits <= 20
