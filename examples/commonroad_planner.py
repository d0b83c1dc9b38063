"""CommonRoad's reactive planner, which needs a commonroad-io that ours excludes.

    python3.11 -m venv reactive && reactive/bin/pip install commonroad-reactive-planner==2025.1
    evita campaign highway --planner commonroad_planner.py:Reactive \
        --planner-python reactive/bin/python

It avoids other road users and the road's edge, but heeds no lights, signs or right of way.
"""

import functools
import math

import numpy as np
from commonroad.scenario.lanelet import Lanelet
from commonroad.scenario.scenario import Scenario
from commonroad_clcs.config import CLCSParams
from commonroad_dc import pycrcc
from commonroad_dc.boundary.boundary import create_road_boundary_obstacle
from commonroad_rp.reactive_planner import ReactivePlanner
from commonroad_rp.state import ReactivePlannerState
from commonroad_rp.utility.config import ReactivePlannerConfiguration, VehicleConfiguration
from commonroad_rp.utility.utils_coordinate_system import CoordinateSystem

from evita_ros import LanePosition, Mission, Observation, Plan, RoadMap, VehicleState

AHEAD = np.arange(31) / 10  # s
WHEELBASE = 2.579  # m, of its default car
BRAKING = 7.0  # m/s², when it finds no trajectory


@functools.cache
def scenario_and_edge(road: RoadMap) -> tuple[Scenario, pycrcc.CollisionObject]:
    scenario = Scenario(dt=0.1)
    for lane in road.lanes.values():
        left, right = lane.left_bound, lane.right_bound
        links = {"successor": list(lane.successors)}
        scenario.add_objects(Lanelet(left, (left + right) / 2, right, lane.id, **links))
    return scenario, create_road_boundary_obstacle(scenario)[1]


class Reactive:
    def __init__(self, replanning_steps: int = 3, sampling_levels: int = 3, margin: float = 0.3):
        self.replanning_steps, self.levels, self.margin = replanning_steps, sampling_levels, margin

    def reset(self, mission: Mission) -> None:
        self.mission, self.legs, self.last, self.due = mission, mission.route.legs, None, 0
        self.path = mission.path(self.legs[0].lanes)
        self.s = self.path.s_of(mission.start_position)
        lock = math.atan(0.25 * WHEELBASE)
        # It plans for the rear axle, and the simulator moves the centre along the heading.
        car = VehicleConfiguration(
            length=mission.start.length + 2 * self.margin,
            width=mission.start.width + self.margin,
            wb_front_axle=WHEELBASE,
            wb_rear_axle=0.0,
            a_max=5.0,  # it has one limit for both ways, and the simulator allows no more
            delta_min=-lock,
            delta_max=lock,
        )
        config = ReactivePlannerConfiguration(vehicle=car)
        config.planning.time_steps_computation = len(AHEAD) - 1
        config.sampling.num_sampling_levels = self.levels
        config.sampling.max_deceleration_ratio = 0.6
        config.debug.multiproc = False  # or each cycle would fork six processes
        config.scenario, self.edge = scenario_and_edge(mission.road)
        self.planner = ReactivePlanner(config)

    def follow_route(self, seen: Observation) -> None:
        """Once the next leg has begun it is the reference, and the planner finds its way there."""
        ego = seen.ego
        self.s, d = self.path.project(ego.x, ego.y, near=self.s)
        if self.legs[0].side and abs(d) < 0.5 and self.is_beside_next_leg(ego):
            path = self.mission.path(self.legs[1].lanes)
            s, d = path.project(ego.x, ego.y)
            if abs(d) < 6.0 and s >= path.s_of(LanePosition(self.legs[1].lanes[0], 0.0)):
                self.legs, self.path, self.s = self.legs[1:], path, s

    def is_beside_next_leg(self, ego: VehicleState) -> bool:
        """On a cloverleaf, that leg passes below long before it begins."""
        road = self.mission.road
        lanes = (road.lanes[at.lane] for at in road.locate(ego.x, ego.y, z=ego.z))
        return any({lane.left, lane.right} & set(self.legs[1].lanes) for lane in lanes)

    def obstacles(self, seen: Observation) -> pycrcc.CollisionChecker:
        """The others keep their velocity. One that follows is left to keep its own distance."""
        ego, checker = seen.ego, pycrcc.CollisionChecker()
        checker.add_collision_object(self.edge)
        for other in seen.others:
            place = complex(other.x - ego.x, other.y - ego.y) * np.exp(-1j * ego.heading)
            if place.real < 0 and abs(place.imag) < ego.width:
                continue
            moving = pycrcc.TimeVariantCollisionObject(0)
            for way in other.speed * AHEAD:
                x = other.x + way * math.cos(other.heading)
                y = other.y + way * math.sin(other.heading)
                box = pycrcc.RectOBB(other.length / 2, other.width / 2, other.heading, x, y)
                moving.append_obstacle(box)
            checker.add_collision_object(moving)
        return checker

    def plan(self, seen: Observation) -> Plan:
        if seen.step < self.due:
            return self.last
        self.follow_route(seen)
        ego, planner = seen.ego, self.planner
        x, y, _ = self.path.poses(self.s + np.arange(-10.0, 30.0 + 4 * ego.speed))
        frame = CoordinateSystem(np.column_stack([x, y]), False, CLCSParams())
        # Its limit falls with speed, and it refuses every trajectory that starts beyond it.
        car = planner.vehicle_params
        pull = min(ego.acceleration, 0.98 * car.a_max * car.v_switch / max(ego.speed, car.v_switch))
        start = ReactivePlannerState(
            time_step=0,
            position=np.array([ego.x, ego.y]),
            orientation=ego.heading,
            velocity=ego.speed,
            acceleration=pull if ego.speed > 0.05 else 0.0,  # or it would reverse
            steering_angle=math.atan(ego.curvature * WHEELBASE),
            yaw_rate=ego.curvature * ego.speed,
        )
        # It would convert the start for the mode of the last cycle.
        planner._low_vel_mode = ego.speed < planner.config.planning.low_vel_mode_threshold
        planner.reset(None, start, None, self.obstacles(seen), frame)
        wanted = self.path.allowed_speed(self.s + 2 * ego.speed, self.mission.default_speed_limit)
        planner.set_desired_velocity(wanted, max(ego.speed, 0.01))  # 0 asks a planning problem
        if found := planner.plan():
            rows = [(*at.position, at.orientation, at.velocity) for at in found[0].state_list]
            (x, y, heading, speed), status = np.transpose(rows), "driving"
        else:
            speed, status = np.maximum(ego.speed - BRAKING * AHEAD, 0.0), "emergency_stop"
            driven = (speed.cumsum() - (speed + ego.speed) / 2) / 10
            x, y, heading = self.path.steer(ego, driven, 10.0 + 3 * ego.speed, near=self.s)
        times, self.due = seen.time + AHEAD[: len(x)], seen.step + self.replanning_steps
        self.last = Plan(times=times, x=x, y=y, heading=heading, speed=speed, status=status)
        return self.last
