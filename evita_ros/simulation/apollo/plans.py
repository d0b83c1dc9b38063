"""A running instance's plans, step by step."""

from collections.abc import Mapping
from dataclasses import replace

import apollo_bridge as apollo
from apollo_bridge.drive.plans import read_plan, resample_plans
from apollo_bridge.drive.timeline import Timeline
from apollo_bridge.live.telemetry import Telemetry, last_before
from evita_ros.formats.apollo_drive_plans import Names, Statuses, plan_of
from evita_ros.formats.trace_arrays import as_stored
from evita_ros.model.plan import Plan
from evita_ros.model.road import RoadMap
from evita_ros.model.vehicle import STEP, VehicleState


class PlanReader:
    """`start` is the monotonic time of step 0."""

    def __init__(
        self,
        heard: Telemetry,
        road: RoadMap | None,
        shape: apollo.VehicleShape,
        start: float,
        *,
        has_task: bool,
    ) -> None:
        self._heard, self._shape, self._start = heard, shape, start
        self._names = Names(road)
        self._statuses = Statuses(has_task=has_task)

    def take(
        self, step: int, state: VehicleState, perceived: Mapping[int, VehicleState]
    ) -> Plan | None:
        """The step's last plan. `perceived` has the road users by their ids in perception."""

        def identify(decision: apollo.Decision) -> apollo.Decision:
            is_real = decision.cause == "obstacle"
            user = perceived.get(int(decision.object_id)) if is_real else None
            return replace(decision, track=user.id, cause=user.kind) if user else decision

        last = last_before(self._heard.plans, self._start + (step + 1) * STEP)
        messages = [read_plan(last[1], last[0])] if last else []
        timeline = Timeline(self._start, num_steps=step + 2)
        for plan in resample_plans(messages, timeline, self._shape, identify):
            # What is judged now must equal what is judged again from the store.
            return as_stored(plan_of(plan, self._statuses.of(plan), self._names, state))
        return None
