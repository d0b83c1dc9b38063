"""The changes of a radar's tracks that must change the answer."""

from collections.abc import Sequence

import numpy as np

from evita_ros.metamorphic.samples import Data, Edit, FollowUp, Parameters, RejectedError

_HALF_LANE = 1.2  # m, within which a track is in the own lane beyond doubt
_NEXT_LANE = 3.0  # m, beyond which it is not
_HEADWAY = 5.0  # m from an inserted vehicle to the track ahead of it
_ONE_VEHICLE = (4.0, 2.0, 2.0)  # at most this far apart in x, y and speed
_UNLIKE = 1.0  # m/s between speeds that no subject could confuse
_CLOSING = (-8.0, -1.5)  # m/s, of an inserted vehicle


def change(
    kind: str, scans: Sequence[Data], index: int, elapsed: float, parameters: Parameters, seed: int
) -> FollowUp:
    """`elapsed` is the time since the window began: ranges change as the speeds say."""
    data = scans[index].astype(np.float64)
    if kind == "speed":
        gain = float(parameters["change"]) * (1 if parameters["way"] == "faster" else -1)
        data[:, [0, 2]] += gain * elapsed, gain
        return FollowUp(data, speed_gain=gain)
    if kind == "removed_object":
        return _without_lead(data)
    random = np.random.default_rng(seed)
    speed = random.uniform(*_CLOSING)
    ahead = float(parameters["distance"]) + speed * elapsed
    first_id = max(scan[:, 3].max(initial=0) for scan in scans) + 1
    return _with_lead(data, ahead, random.uniform(-0.3, 0.3), speed, first_id)


def _with_lead(data: Data, ahead: float, left: float, speed: float, first_id: float) -> FollowUp:
    is_in_the_way = (np.abs(data[:, 1]) < _NEXT_LANE - 1) & (data[:, 0] > 0)
    if ahead < 2 or (data[is_in_the_way, 0] < ahead + _HEADWAY).any():
        raise RejectedError("there was no free place for the object")
    _insist_on_unlike(speed, data)
    corners = [(ahead, left - 0.4, speed, first_id), (ahead + 0.2, left + 0.4, speed, first_id + 1)]
    box = (ahead, left - 0.9, ahead + 4.4, left + 0.9)
    return FollowUp(np.vstack([data, corners]), edit=Edit(True, "vehicle", box, speed))


def lead_track(data: Data) -> Data | None:
    in_lane = data[(np.abs(data[:, 1]) < _HALF_LANE) & (data[:, 0] > 0)]
    return in_lane[in_lane[:, 0].argmin()] if len(in_lane) else None


def _without_lead(data: Data) -> FollowUp:
    if (lead := lead_track(data)) is None:
        raise RejectedError("no vehicle was found")
    is_lead = (np.abs(data[:, :3] - lead[:3]) <= _ONE_VEHICLE).all(axis=1)
    speed = float(data[is_lead, 2].mean())
    # Any track that a subject might report in its place goes too, if it is as fast.
    rest = data[~is_lead & (np.abs(np.abs(data[:, 2]) - abs(speed)) >= _UNLIKE)]
    box = (*data[is_lead, :2].min(axis=0).tolist(), *data[is_lead, :2].max(axis=0).tolist())
    return FollowUp(rest, edit=Edit(False, "vehicle", box, speed))


def _insist_on_unlike(speed: float, data: Data) -> None:
    near = data[np.abs(data[:, 1]) < _NEXT_LANE]
    if (np.abs(np.abs(near[:, 2]) - abs(speed)) < _UNLIKE).any():
        raise RejectedError("another track has the same speed")
