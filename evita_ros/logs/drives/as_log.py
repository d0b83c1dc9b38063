"""A drive as a log. The recording vehicles count from 1, in the order given."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

import apollo_bridge as apollo
from apollo_bridge.errors import NotOneRunError
from apollo_bridge.mapmodel.remarks import Remark
from apollo_bridge.record.remarks import file_of
from evita_ros.core.needs import Need
from evita_ros.core.plan import Plan
from evita_ros.core.road import LanePosition, RoadMap
from evita_ros.core.trace import Drive, Trace
from evita_ros.core.vehicle import STANDING, STEP, VehicleState
from evita_ros.errors import InputError
from evita_ros.logs.drives.contacts import false_contacts
from evita_ros.logs.drives.frames import frames_of
from evita_ros.logs.drives.tracks import rows_of, stitched
from evita_ros.logs.log import Log, ReadingSettings, SeparateRunsError
from evita_ros.results.drive import Omission
from evita_ros.results.notes import Note, NoteCode
from evita_ros.simulation.apollo.decisions import Names, Users, light_changes, plan_of, statuses

_RAGGED_END = 10  # steps; channels and recorders never start or end at quite the same moment


@dataclass(frozen=True, slots=True, kw_only=True)
class Stack:
    """What differs between driving stacks. The first five are the names of its channels.

    Attributes:
        lacks: The needs of its own that none of some recordings meets.
        is_numbered: Whether it names the map's elements by their numbers.
        shown_id: A perceived road user's id, as its users know it.
    """

    pose: str
    mode: str
    planning: str
    obstacles: str
    lights: str
    map_format: str
    lacks: Callable[[Sequence[apollo.Recording]], Mapping[Need, str]]
    is_numbered: bool = False
    shown_id: Callable[[int], int | str] = int


class _Recorder:
    """A vehicle whose record has its poses."""

    def __init__(
        self, recording: apollo.Recording, track: apollo.Track, num_steps: int, timeout: float
    ) -> None:
        self.recording, self.track = recording, track
        self.has_pose = _mask(recording.pose_steps, num_steps)
        self.is_judged = self.has_pose & ~_mask(recording.manual_steps, num_steps)
        has_moved = int(track.steps[abs(track.speeds) >= STANDING].min(initial=num_steps))
        stated = zip(recording.plans, statuses(recording, timeout, has_moved), strict=True)
        self._plans = {plan.step: (plan, status) for plan, status in stated}

    def plan_at(self, step: int, state: VehicleState, names: Names) -> Plan | None:
        return plan_of(*self._plans[step], names, state) if step in self._plans else None

    def drive(self, vehicle: int) -> Drive:
        judged = rows_of(self.track, self.is_judged[self.track.steps])
        tasks = (plan.task for plan in reversed(self.recording.plans) if plan.task != "not_ready")
        return Drive(
            vehicle=vehicle,
            ending="arrived" if next(tasks, None) == "mission_complete" else "timed_out",
            last_step=int(judged.steps[-1]),
            distance=float(abs(judged.speeds).sum() * STEP),
            clamped_steps=0,
        )

    def omissions(self, vehicle: int) -> Iterator[Omission]:
        for steps in self.recording.manual_steps:
            yield Omission(
                reason="manual_driving", vehicle=vehicle, first_step=steps[0], last_step=steps[-1]
            )
        edges = [0, *(e for s in self.recording.pose_steps for e in (s.start, s.stop))]
        for first, end in zip(edges[::2], [*edges[1::2], len(self.has_pose)], strict=True):
            if end - first > _RAGGED_END or 0 < first < end < len(self.has_pose):
                yield Omission(
                    reason="no_pose", vehicle=vehicle, first_step=first, last_step=end - 1
                )


def _mask(stretches: Sequence[range], num_steps: int) -> NDArray[np.bool_]:
    mask = np.zeros(num_steps, dtype=np.bool_)
    for steps in stretches:
        mask[steps.start : steps.stop] = True
    return mask


@contextlib.contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except NotOneRunError as error:
        raise SeparateRunsError(str(error)) from error
    except apollo.ApolloDataError as error:
        raise InputError(str(error)) from error


def logs_of(
    drives: Sequence[apollo.Drive], road: RoadMap | None, settings: ReadingSettings, stack: Stack
) -> Iterator[Log]:
    """The drives between long pauses. If there are several, they count from 1 as a bag's do."""
    for number, drive in enumerate(drives, 1):
        log = _log(drive, road, settings, stack)
        yield replace(log, scenario=number if len(drives) > 1 else None)


def _log(drive: apollo.Drive, road: RoadMap | None, settings: ReadingSettings, stack: Stack) -> Log:
    recorders = {
        i: _Recorder(one, drive.tracks[one.track], drive.num_steps, settings.routing_timeout)
        for i, one in enumerate(drive.recordings, 1)
        if one.track is not None
    }
    judged = {i: recorder for i, recorder in recorders.items() if recorder.is_judged.any()}
    user_of_track, others = _road_users(drive)
    vehicles = {i: recorder.track for i, recorder in recorders.items()}
    others, doubts = _without_false_contacts(recorders, others, settings)
    names = Names.of_drive(drive, road, user_of_track, by_number=stack.is_numbered)
    frames = frames_of(
        num_steps=drive.num_steps,
        tracks=vehicles | others,
        is_judged={i: recorder.is_judged for i, recorder in recorders.items()},
        plan_at=lambda step, state: recorders[state.id].plan_at(step, state, names),
        lights=light_changes(drive, names),
    )
    omissions = [one for i, recorder in recorders.items() for one in recorder.omissions(i)]
    omissions += [
        Omission(reason="no_pose", vehicle=i, first_step=0, last_step=drive.num_steps - 1)
        for i in range(1, len(drive.recordings) + 1)
        if i not in recorders
    ]
    return Log(
        trace=Trace(
            frames=frames,
            drives=tuple(recorder.drive(i) for i, recorder in judged.items()),
            routes={i: lanes for i, one in judged.items() if (lanes := _route(one, names))},
        ),
        start_time=drive.start_time,
        file_steps={
            part: step for one in drive.recordings for part, step in one.part_steps.items()
        },
        judged_steps=sum(int(recorder.is_judged.sum()) for recorder in judged.values()),
        perceived_ids=_perceived_ids(drive, user_of_track, stack),
        lacks=_lacks(drive, list(judged.values()), road, names, stack),
        left_out=(*omissions, *doubts),
        notes=(*map(_note, drive.remarks), *_notes(drive, road, names, stack)),
        warnings=tuple(_note(remark) for remark in drive.remarks if remark.kind == "loss"),
        road=road,
        destinations={i: _destinations(one, names) for i, one in recorders.items()},
    )


def _road_users(drive: apollo.Drive) -> tuple[Users, dict[int, apollo.Track]]:
    """Our ids for the drive's tracks, and the track of each road user that did not record."""
    user_of = {r.track: {0: i} for i, r in enumerate(drive.recordings, 1) if r.track is not None}
    perceived = {index: track for index, track in enumerate(drive.tracks) if index not in user_of}
    others = {}
    for i, (pieces, track) in enumerate(stitched(perceived), len(drive.recordings) + 1):
        for piece in pieces:
            user_of.setdefault(piece.key, {})[piece.first] = i
        others[i] = track
    return user_of, others


def _without_false_contacts(
    recorders: Mapping[int, _Recorder],
    others: Mapping[int, apollo.Track],
    settings: ReadingSettings,
) -> tuple[dict[int, apollo.Track], list[Omission]]:
    """Whoever is falsely seen inside a vehicle is out of sight for those steps."""
    vehicles = {i: recorder.track for i, recorder in recorders.items()}
    doubtful, repeats = false_contacts(vehicles, others, round(settings.min_sighting_time / STEP))
    hidden: dict[int, list[int]] = defaultdict(list)
    for contact in doubtful + repeats:
        hidden[contact.other] += contact.rows.tolist()
    doubts = [
        Omission(
            reason="doubtful_contact",
            vehicle=contact.vehicle,
            first_step=int(others[contact.other].steps[contact.rows[0]]),
            last_step=int(others[contact.other].steps[contact.rows[-1]]),
        )
        for contact in doubtful
        if recorders[contact.vehicle].is_judged[others[contact.other].steps[contact.rows]].any()
    ]
    repaired = {
        i: rows_of(others[i], np.delete(np.arange(len(others[i].steps)), rows))
        for i, rows in hidden.items()
    }
    return {**others, **repaired}, doubts


def _perceived_ids(
    drive: apollo.Drive, user_of: Users, stack: Stack
) -> dict[int, tuple[int | str, ...]]:
    ids = defaultdict(set)
    for recording in drive.recordings:
        for perception_id, track in recording.track_of_perception_id.items():
            for user in user_of[track].values():
                ids[user].add(perception_id)
    return {
        i: tuple(map(stack.shown_id, sorted(found)))
        for i, found in ids.items()
        if i > len(drive.recordings)
    }


def _route(recorder: _Recorder, names: Names) -> tuple[int, ...]:
    """The lanes of all its routes in turn."""
    routes = (routing.lanes or () for routing in recorder.recording.routings)
    lanes = (names.id_of("lane", name) for route in routes for name in route)
    return tuple(lane for lane in lanes if lane is not None)


def _destinations(recorder: _Recorder, names: Names) -> dict[int, LanePosition]:
    return {
        one.step: LanePosition(lane, one.end_s)
        for one in recorder.recording.routings
        if one.lanes and one.end_s and (lane := names.id_of("lane", one.lanes[-1])) is not None
    }


def _lacks(
    drive: apollo.Drive,
    judged: Sequence[_Recorder],
    road: RoadMap | None,
    names: Names,
    stack: Stack,
) -> dict[Need, str]:
    if all(recording.track is None for recording in drive.recordings):
        lacks: dict[Need, str] = {Need.VEHICLES: stack.pose}
    else:
        lacks = {} if judged else {Need.VEHICLES: f"a stretch that {stack.mode} calls automatic"}
    recordings = [recorder.recording for recorder in judged] or drive.recordings
    if not any(recording.plans for recording in recordings):
        lacks[Need.PLANS] = stack.planning
    if not any(recording.message_counts[stack.obstacles] for recording in drive.recordings):
        # A trace cannot tell an empty road from one that was not recorded.
        lacks[Need.PERCEPTION] = stack.obstacles
        if len(judged) < 2:  # else the vehicles' own poses show whether they met
            lacks[Need.OTHERS] = stack.obstacles
    lacks |= stack.lacks(recordings)
    if road and any(line.kind == "light" for line in road.stop_lines):
        if not any(one.message_counts[stack.lights] for one in drive.recordings):
            lacks[Need.LIGHT_COLOURS] = stack.lights
        elif drive.lights and all(names.id_of("light", name) is None for name in drive.lights):
            lacks[Need.LIGHT_COLOURS] = f"the {stack.map_format} map that has the log's signals"
    return lacks


def _note(remark: Remark) -> Note:
    return NoteCode.IN_FILE(file=file_of(remark), text=remark, remark=remark.code.name)


def _notes(drive: apollo.Drive, road: RoadMap | None, names: Names, stack: Stack) -> Iterator[Note]:
    for recording in drive.recordings:
        if recording.track is not None and not recording.message_counts[stack.mode]:
            text = f"with no {stack.mode}, all driving counts as automatic"
            yield NoteCode.IN_FILE(file=recording.path, text=text)
    strangers = [name for name in drive.lights if names.id_of("light", name) is None]
    if road and strangers:
        yield NoteCode.IN_FILE(
            file=drive.recordings[0].path,
            text=f"{len(strangers)} of its {len(drive.lights)} signals "
            f"hold no lane of the map, such as {strangers[0]!a}",
        )
