"""Bags as logs for `evita analyze`. Each scenario in one is a drive of its own."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from evita_ros.core.road import RoadMap
from evita_ros.core.vehicle import STEP
from evita_ros.errors import InputError
from evita_ros.logs.bags.parts import bag_at, find_bags
from evita_ros.logs.bags.scenarios import Recorded, read_scenarios
from evita_ros.logs.log import Log, LogFormat, Parts, ReadingSettings
from evita_ros.results.drive import Omission

_LONGEST_GAP = 10  # steps, as in Apollo's records


def _read(bags: Sequence[Parts], road: RoadMap | None, settings: ReadingSettings) -> Iterator[Log]:
    (parts,) = bags
    for scenario in read_scenarios(parts, settings.remap):
        own_map = None if road else scenario.map_file
        try:
            own_road = own_map.road() if own_map else None
        except InputError as error:
            raise InputError(f"{parts[0]}: {error}; --map takes its place") from error
        first_step, (_, first_time) = next(iter(scenario.places.items()), (0, (None, 0.0)))
        yield Log(
            trace=scenario.trace,
            start_time=first_time - first_step * STEP,
            file_steps={part: step for step, (part, _) in reversed(scenario.places.items())},
            step_times={step: time for step, (_, time) in scenario.places.items()},
            judged_steps=_judged_steps(scenario),
            perceived_ids={},
            lacks=scenario.info.lacks,
            left_out=tuple(_without_poses(scenario)),
            notes=tuple(scenario.notes),
            warnings=scenario.warnings,
            road=road or own_road,
            own_map=own_map,
            scenario=scenario.info.number or None,
            thresholds=scenario.info.settings,
            error=scenario.error or None,
        )


def _judged_steps(scenario: Recorded) -> int:
    """As in a campaign, these are the steps that a vehicle drove on from."""
    ends = {drive.vehicle: drive.last_step for drive in scenario.drives}
    return sum(frame.step < ends[i] for frame in scenario.frames for i in frame.vehicles)


def _without_poses(scenario: Recorded) -> Iterator[Omission]:
    for drive in scenario.drives:
        steps = [frame.step for frame in scenario.frames if drive.vehicle in frame.vehicles]
        for before, after in pairwise([*steps, drive.last_step + 1]):
            if after - before > _LONGEST_GAP + 1:
                yield Omission(
                    reason="no_pose",
                    vehicle=drive.vehicle,
                    first_step=before + 1,
                    last_step=after - 1,
                )


BAGS = LogFormat(find=find_bags, parts_of=bag_at, time_span=None, read=_read, has_thresholds=True)
