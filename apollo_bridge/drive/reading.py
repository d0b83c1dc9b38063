"""From the records of one run to a `Drive`."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from os import PathLike
from typing import NamedTuple

import numpy as np

from apollo_bridge.drive import decisions
from apollo_bridge.drive.merging import Perception, merge, separation
from apollo_bridge.drive.model import Colour, Drive, Plan, Recording, Routing, Track, VehicleShape
from apollo_bridge.drive.plans import resample_plans
from apollo_bridge.drive.samples import RecordSamples, Samples
from apollo_bridge.drive.timeline import MAX_DROPOUT, Timeline, runs, split_at_gaps
from apollo_bridge.errors import ApolloDataError, NotOneRunError
from apollo_bridge.hdmap.model import HdMap
from apollo_bridge.record.reader import RecordReader
from apollo_bridge.record.remarks import RecordRemark, notes_of
from apollo_bridge.schema import channels
from apollo_bridge.units import STEP

MAX_RECORDS = 256  # of one run; each is compared with every other
MAX_DURATION = 24 * 3600.0  # s
_MAX_SILENCE = 600.0  # s: messages beyond such a gap have a false time, or are another drive
COLOURS: tuple[Colour, ...] = ("unknown", "red", "yellow", "green", "off")  # by Apollo's number

_Path = str | PathLike[str]


class _Span(NamedTuple):
    first: float
    last: float

    @property
    def duration(self) -> float:
        return self.last - self.first


def read_drive(
    records: _Path | Iterable[_Path],
    *,
    hd_map: HdMap | None = None,
    vehicle: VehicleShape | None = None,
) -> Drive:
    """Read one record, or merge the records that the vehicles of one run made.

    Args:
        records: As `RecordReader` takes them. Parts of one split record count once.
        hd_map: Tells which signal or sign a vehicle creeps past. Nothing else needs it.
        vehicle: The size of the recording vehicles, which records do not hold.

    Raises:
        ApolloDataError: A record cannot be read or has neither poses nor obstacles, or the
            records are not of different vehicles in one run.
    """
    vehicle = vehicle or VehicleShape()
    samples = _samples(records, vehicle)
    stretches = _stretches(samples)
    whole = _Span(stretches[0].first, stretches[-1].last)
    if whole.duration > MAX_DURATION and len(stretches) > 1:  # as when a clock is set
        whole = max(stretches, key=lambda stretch: stretch.duration)
        lost = sum(stretch.duration for stretch in stretches) - whole.duration
        samples[0].remarks.add_whole(
            RecordRemark.TOO_LONG, file=samples[0].path, seconds=lost, hours=MAX_DURATION / 3600
        )
    return _drive(samples, whole, hd_map, vehicle)


def read_drives(
    records: _Path | Iterable[_Path],
    *,
    hd_map: HdMap | None = None,
    vehicle: VehicleShape | None = None,
) -> list[Drive]:
    """As `read_drive`, but each pause of over 10 minutes begins another drive."""
    vehicle = vehicle or VehicleShape()
    return drives_of(_samples(records, vehicle), hd_map, vehicle)


def drives_of(
    samples: Sequence[Samples], hd_map: HdMap | None, vehicle: VehicleShape
) -> list[Drive]:
    """As `read_drives`, from whatever the samples were read."""
    stretches = _stretches(samples)
    # What is sent shortly before a stretch's first pose, such as its route, is a part of it.
    ends = [(one.last + later.first) / 2 for one, later in itertools.pairwise(stretches)]
    return [
        _drive([record.between(since, until) for record in samples], stretch, hd_map, vehicle)
        for stretch, (since, until) in zip(
            stretches, itertools.pairwise([-math.inf, *ends, math.inf]), strict=True
        )
    ]


def _samples(records: _Path | Iterable[_Path], vehicle: VehicleShape) -> list[Samples]:
    paths = [records] if isinstance(records, str | PathLike) else list(records)
    if not paths:
        raise ValueError("read_drive needs at least one record")
    readers = {reader.parts[0].resolve(): reader for reader in map(RecordReader, paths)}
    if len(readers) > MAX_RECORDS:
        raise ApolloDataError(
            paths[0], f"is one of {len(readers):,} records; the limit for one run is {MAX_RECORDS}"
        )
    return [RecordSamples(reader, vehicle) for reader in readers.values()]


def _drive(
    samples: Sequence[Samples], span: _Span, hd_map: HdMap | None, vehicle: VehicleShape
) -> Drive:
    if span.duration > MAX_DURATION:
        raise ApolloDataError(
            samples[0].path,
            f"lasts {span.duration / 3600:.1f} h; the limit is {MAX_DURATION / 3600} h",
        )
    timeline = Timeline(span.first, round(span.duration / STEP) + 1)
    own_tracks = _own_tracks(samples, timeline)
    own_index = {record: index for index, record in enumerate(own_tracks)}
    tracks, tracks_of = merge(
        [Perception(own_tracks.get(record), _obstacles(record, timeline)) for record in samples]
    )

    recordings = []
    for record, track_of in zip(samples, tracks_of, strict=True):
        identify = functools.partial(
            decisions.identify, track_of=track_of, tracks=tracks, hd_map=hd_map
        )
        plans = resample_plans(record.plans, timeline, vehicle, functools.cache(identify))
        own = (own_index[record], own_tracks[record]) if record in own_tracks else None
        recordings.append(_recording(record, own, track_of, plans, timeline))
    remarks = tuple(remark for record in samples for remark in record.remarks.all())
    return Drive(
        start_time=timeline.start,
        num_steps=timeline.num_steps,
        tracks=tuple(tracks),
        lights=_lights(samples, timeline),
        recordings=tuple(recordings),
        notes=tuple(notes_of(remarks)),
        losses=tuple(notes_of(remarks, only_losses=True)),
        remarks=remarks,
    )


def _stretches(samples: Sequence[Samples]) -> list[_Span]:
    """The parts of the run between which every record is long silent, in order."""
    of_records = sorted(((_spans(record), record.path) for record in samples), key=itemgetter(0))
    first_spans, first_path = of_records[0]
    end = first_spans[-1].last
    for spans, path in of_records:
        if spans[0].first > end:
            raise NotOneRunError(
                path, f"starts {spans[0].first - end:.1f} s after the run of {first_path} has ended"
            )
        end = max(end, spans[-1].last)
    stretches: list[_Span] = []
    for span in sorted(span for spans, _ in of_records for span in spans):
        if stretches and span.first - stretches[-1].last <= _MAX_SILENCE:
            stretches[-1] = _Span(stretches[-1].first, max(stretches[-1].last, span.last))
        else:
            stretches.append(span)
    return stretches


def _spans(record: Samples) -> list[_Span]:
    if not record.scene_times:
        causes = "".join(f"; {note}" for note in notes_of(record.remarks.all()))
        raise ApolloDataError(
            record.path, f"has no usable message on {channels.POSE} or {channels.OBSTACLES}{causes}"
        )
    times = np.sort(record.scene_times)
    parts = [times[piece] for piece in split_at_gaps(times, _MAX_SILENCE)]
    busiest = max(parts, key=len)
    spans, num_far, num_stray = [], 0, 0
    for part in parts:
        # A clock that is set later leaves messages at one instant, as does a simulator's start.
        pieces = (part[piece] for piece in split_at_gaps(part, MAX_DROPOUT))
        lasting = [piece for piece in pieces if piece[-1] - piece[0] >= STEP / 2]
        if not lasting and part is not busiest:
            num_far += len(part)
            continue
        first, last = (lasting[0][0], lasting[-1][-1]) if lasting else part[[0, -1]]
        spans.append(_Span(float(first), float(last)))
        num_stray += int(((part < first) | (part > last)).sum())
    if num_far:
        record.remarks.add_whole(
            RecordRemark.FAR_INSTANTS, file=record.path, count=num_far, seconds=_MAX_SILENCE
        )
    if num_stray:
        record.remarks.add_whole(RecordRemark.STRAY_INSTANTS, file=record.path, count=num_stray)
    return spans


def _own_tracks(samples: Sequence[Samples], timeline: Timeline) -> dict[Samples, Track]:
    tracks = {record: track for record in samples if (track := record.poses.resample(timeline))}
    for first, second in itertools.combinations(tracks, 2):
        if separation(tracks[first], tracks[second]) is not None:
            raise NotOneRunError(second.path, f"records the same vehicle as {first.path}")
    return tracks


def _obstacles(record: Samples, timeline: Timeline) -> dict[int, Track]:
    return {
        id_: track
        for id_, sightings in record.obstacles.items()
        if (track := sightings.resample(timeline))
    }


def _recording(
    record: Samples,
    own: tuple[int, Track] | None,
    track_of_perception_id: dict[int, int],
    plans: tuple[Plan, ...],
    timeline: Timeline,
) -> Recording:
    if record.plans and not plans:
        record.remarks.add_whole(RecordRemark.UNTIMED_PLANS, file=record.path)
    # A mode lasts until the chassis reports another.
    is_manual = timeline.hold(record.manual_driving, MAX_DURATION)
    has_pose = np.zeros(timeline.num_steps, dtype=np.int64)
    if own:
        has_pose[own[1].steps] = 1
    return Recording(
        path=record.path,
        part_steps={part: timeline.nearest_step(time) for part, time in record.part_times.items()},
        track=own[0] if own else None,
        pose_steps=tuple(steps for steps, value in runs(has_pose) if value),
        track_of_perception_id=track_of_perception_id,
        plans=plans,
        manual_steps=tuple(steps for steps, value in runs(is_manual) if value),
        routings=tuple(
            Routing(step=max(timeline.step_at(time), 0), lanes=lanes, end_s=end_s)
            for time, lanes, end_s in record.routings
        ),
        message_counts=record.message_counts,
    )


def _lights(
    samples: Sequence[Samples], timeline: Timeline
) -> dict[str, tuple[tuple[int, Colour], ...]]:
    """Where records disagree, the first that knows the colour counts."""
    lights = {}
    for signal in dict.fromkeys(signal for record in samples for signal in record.colours):
        colours = np.zeros(timeline.num_steps, dtype=np.int64)
        for record in samples:
            seen = timeline.hold(record.colours.get(signal, []), MAX_DROPOUT)
            colours = np.where(colours == 0, seen, colours)
        lights[signal] = tuple((steps.start, COLOURS[value]) for steps, value in runs(colours))
    return lights
