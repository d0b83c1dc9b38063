from evita_ros.config.settings import RunSettings
from evita_ros.core.road import LanePosition, StopLine
from evita_ros.core.settings import SensorSettings
from evita_ros.planners.loading import LoadedPlanner
from evita_ros.simulation.drivers import Drivers
from evita_ros.simulation.loop import simulate
from support import Scripted, line, make_lane, make_road, make_scenario, make_task, straight_plan


def observations(**given):
    """From 10 m at 10 m/s, towards a light at 50 m and a car that stands at 60 m."""
    light = StopLine(kind="light", id=7, position=LanePosition(1, 50.0))
    road = make_road(make_lane(1, line((0, 0), (300, 0)), stop_lines=(light,)))
    first, second = (Scripted(lambda seen: straight_plan(seen.ego, seen.step)) for _ in range(2))
    planners = {
        1: LoadedPlanner("a", lambda: first, SensorSettings(sensing_range=500)),
        2: LoadedPlanner("b", lambda: second),
    }
    settings = RunSettings(max_steps=30, **given)
    simulate(
        road, make_scenario(make_task(s=10), make_task(s=60, speed=0)), Drivers(planners), settings
    )
    return first.observations


def test_fog_hides_lights_and_vehicles_whatever_a_planners_own_range():
    seen = observations(visibility=24.5)
    assert [one.step for one in seen if one.lights] == list(range(16, 30))
    assert [one.step for one in seen if one.others] == list(range(26, 30))
    assert all(one.lights and one.others for one in observations(sensing_range=24.5))
