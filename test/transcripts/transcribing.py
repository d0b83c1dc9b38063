"""Record lock-step runs of a real Apollo, and answer from the records in its place.

    PYTHONPATH=test python -m transcripts.transcribing CHECKOUT [NAME...]

records the scenarios of scenarios.yaml on the Apollo that is built there. With - as CHECKOUT, it
keeps the transcripts and only concludes from them anew.

A transcript has the bridge's frames of one vehicle, in both directions: the last round of the
warm-up, the lead-in, the route, and each step. Of Apollo's plans it keeps the fields that we read,
but the largest plan is whole.
"""

import contextlib
import io
import json
import lzma
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

import yaml
from apollo_modules.modules.common_msgs.prediction_msgs.prediction_obstacle_pb2 import (
    PredictionObstacles,
)
from google.protobuf.wrappers_pb2 import UInt64Value

from apollo import builders
from apollo_bridge.live import connection
from evita_ros.maps.reading import find_map
from evita_ros.run.single import simulate
from stand_in import bridge
from stand_in.modules import clock_of, step_of

HERE = Path(__file__).resolve().parent
SCENARIOS = yaml.safe_load((HERE / "scenarios.yaml").read_text())
TYPES = {channel: kind for kind, channel in builders.CHANNELS.items()} | {bridge.CLOCK: UInt64Value}
_ANSWERS = (bridge.PREDICTION, bridge.PLAN, bridge.RESPONSE)
_END_OF_WARM_UP = 990 * 10**9  # ns
_TOLERANCE = 1e-4  # m, s or radians; CPUs differ in their last digits


def needs_real_data(name):
    return "$DATA" in SCENARIOS[name]["map"]


def conclusion_file(name):
    return HERE / "runs" / f"{name}.json"


def transcript_files(name):
    return sorted(HERE.glob(f"runs/{name}-av*.xz"))


def drive(name, real_data, instances):
    """What is concluded from the run, as JSON reads it."""
    text = json.dumps(SCENARIOS[name]).replace("$DATA", json.dumps(str(real_data))[1:-1])
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, f"{name}.yaml")).write_text(text)
        run, summary = simulate(file, instances, None)
    outcome = run.outcome
    conclusion = {
        "endings": [
            (d.vehicle, d.planner, d.ending, d.last_step, d.clamped_steps, round(d.distance, 1))
            for d in outcome.drives
        ],
        "findings": [(f.step, f.signature, f.vehicles) for f in outcome.findings],
        "interactions": [
            (i.step, i.vehicle, i.cause.kind, i.cause.id) for i in outcome.interactions
        ],
        "warnings": summary.warnings,
    }
    return json.loads(json.dumps(conclusion))


def fields(message, prefix=""):
    """Each value that is set, by its path."""
    found = {}
    for field, value in message.ListFields():
        is_list = field.label == field.LABEL_REPEATED
        for index, each in enumerate(value if is_list else [value]):
            path = prefix + field.name + f"[{index}]" * is_list
            found |= fields(each, f"{path}.") if field.message_type else {path: each}
    return found


def differences(real, content, tolerance=_TOLERANCE):
    """The values that one lacks or that differ, by their paths. Apollo's own schema reads ours."""
    theirs, ours = fields(real), fields(type(real).FromString(content))
    pairs = {path: (theirs.get(path), ours.get(path)) for path in theirs.keys() | ours.keys()}
    return {
        path: (one, other)
        for path, (one, other) in pairs.items()
        if one != other
        and not ({type(one), type(other)} == {float} and abs(one - other) <= tolerance)
    }


def read_transcript(file):
    """Its exchanges: what we sent, and what Apollo answered, each by channel."""
    exchanges = []
    for _, channel, content in bridge.read_frames(io.BytesIO(lzma.decompress(file.read_bytes()))):
        if channel not in _ANSWERS and (not exchanges or exchanges[-1][1]):
            exchanges.append(({}, {}))
        exchanges[-1][channel in _ANSWERS][channel] = content
    return exchanges


class Replay(bridge.Bridge):
    """Answers as Apollo did. `mismatches` has what we now send otherwise, as (step, what, how)."""

    def __init__(self, file):
        self._warm_up, *steps = read_transcript(file)
        (self._route,) = (each for each in steps if bridge.REQUEST in each[0])
        steps.remove(self._route)
        self.unplayed = {step_of(clock_of(each[0][bridge.CLOCK])): each for each in steps}
        self.mismatches = []
        super().__init__()

    def new_modules(self, client):
        sent = {}

        def deliver(channel, content):
            sent.pop(channel, None)  # so that it keeps the order
            sent[channel] = content
            if channel == bridge.REQUEST:
                answers = self._compared("route", {channel: content}, self._route)
            elif channel == bridge.OBSTACLES:
                answers = self._answers(dict(sent))
            else:
                return
            sent.clear()
            if not answers:
                client.hang_up()
            for each in answers.items():
                client.send(*each)

        return deliver

    def _answers(self, sent):
        clock = clock_of(sent[bridge.CLOCK])
        if clock < _END_OF_WARM_UP:
            # The number of rounds is chance, so these get this round's time, by a merge.
            header = {"timestamp_sec": clock / 1e9, "lidar_timestamp": clock}
            now = PredictionObstacles(header=header).SerializeToString()
            answers = self._compared("warm-up", sent, self._warm_up)
            return {channel: content + now for channel, content in answers.items()}
        step = step_of(clock)
        if step not in self.unplayed:
            self.mismatches.append((step, "step", "is not in the transcript, or came twice"))
            return {}
        return self._compared(step, sent, self.unplayed.pop(step))

    def _compared(self, step, sent, exchange):
        then, answers = exchange
        if list(sent) != list(then):
            self.mismatches.append((step, "order", list(sent)))
        for channel in sent.keys() & then.keys():
            found = differences(TYPES[channel].FromString(then[channel]), sent[channel])
            for path in ("value", "header.lidar_timestamp") if step == "warm-up" else ():
                found.pop(path, None)
            if found:
                self.mismatches.append((step, channel, found))
        return answers


@contextlib.contextmanager
def replaying(name):
    """A bridge for each transcript, and the settings that attach to them."""
    with contextlib.ExitStack() as stack:
        bridges = [stack.enter_context(Replay(file)) for file in transcript_files(name)]
        yield bridges, {"apollo": ",".join(each.address for each in bridges)}


@contextlib.contextmanager
def _tapping():
    """By instance, all messages that cross its connection."""
    heard, current = defaultdict(list), []
    publish, receive, decoded = (
        connection.Connection.publish,
        connection.Connection._receive,
        connection._decoded,
    )

    def publishing(self, contents):
        heard[self._endpoint.name] += contents.items()
        publish(self, contents)

    def receiving(self):
        current[:] = [self._endpoint.name]
        receive(self)

    def decoding(channel, content):
        if channel in _ANSWERS:
            heard[current[0]].append((channel, content.removesuffix(bridge.SEAL)))
        return decoded(channel, content)

    with (
        mock.patch.multiple(connection.Connection, publish=publishing, _receive=receiving),
        mock.patch.object(connection, "_decoded", decoding),
    ):
        yield heard


def _transcript(messages):
    """Without what was sent again because it may have been lost."""
    channels = [channel for channel, _ in messages]
    asked, answered = channels.index(bridge.REQUEST), channels.index(bridge.RESPONSE)
    assert channels.count(bridge.REQUEST) == 1, "a request was lost; record it again"
    rounds = [i for i in range(asked) if channels[i] == bridge.OBSTACLES]
    is_warm_up = [clock_of(dict(messages[:i])[bridge.CLOCK]) < _END_OF_WARM_UP for i in rounds]
    last_round, lead_in = rounds[sum(is_warm_up) - 1], rounds[sum(is_warm_up)] - 4
    last_answer = max(i for i in range(asked) if channels[i] in _ANSWERS)
    latest = dict(messages[:lead_in])
    kept = messages[last_round - 4 : last_round + 1]
    kept += [(channel, latest[channel]) for channel in (bridge.PREDICTION, bridge.PLAN)]
    kept += [*messages[lead_in : last_answer + 1], messages[asked], *messages[answered:]]
    largest = max((content for channel, content in kept if channel == bridge.PLAN), key=len)
    return b"".join(
        bridge.frame(channel, content if content is largest else _trimmed(channel, content))
        for channel, content in kept
    )


def _trimmed(channel, content):
    if channel == bridge.PREDICTION:
        header = PredictionObstacles.FromString(content).header
        return PredictionObstacles(header=header).SerializeToString()
    if channel != bridge.PLAN:
        return content
    plan = builders.ADCTrajectory.FromString(content)
    kept = builders.ADCTrajectory()
    for name in ("header", "estop", "decision", "routing_header"):
        if plan.HasField(name):
            getattr(kept, name).CopyFrom(getattr(plan, name))
    kept.is_replan = plan.is_replan
    kept.debug.planning_data.signal_light.CopyFrom(plan.debug.planning_data.signal_light)
    for point in plan.trajectory_point:
        place = {name: getattr(point.path_point, name) for name in ("x", "y", "theta")}
        kept.trajectory_point.add(path_point=place, v=point.v, relative_time=point.relative_time)
    return kept.SerializeToString()


def _record(name, real_data, checkout):
    vehicles = enumerate(SCENARIOS[name]["vehicles"], 1)
    apollos = [i for i, each in vehicles if each.get("planner", "apollo") == "apollo"]
    instances = {"apollo_local": checkout, "instances": len(apollos)}
    with _tapping() as heard, tempfile.TemporaryDirectory() as folder:
        if name == "no_route":
            shutil.copy(find_map("town"), folder)
            Path(folder, "routing_map.txt").write_text('node { lane_id: "elsewhere" length: 9 }')
            instances["apollo_map"] = folder
        conclusion = drive(name, real_data, instances)
    for vehicle, instance in zip(apollos, sorted(heard), strict=True):
        packed = lzma.compress(_transcript(heard[instance]), preset=9 | lzma.PRESET_EXTREME)
        (HERE / "runs" / f"{name}-av{vehicle}.xz").write_bytes(packed)
    return conclusion


def main(checkout, *names):
    real_data = os.environ.get("EVITA_TEST_DATA")
    for name in names or SCENARIOS:
        if needs_real_data(name) and not real_data:
            print(f"{name}: left as it is, as EVITA_TEST_DATA is not set")
            continue
        folder = real_data and Path(real_data).resolve()
        if checkout == "-":
            with replaying(name) as (_, instances):
                conclusion = drive(name, folder, instances)
        else:
            conclusion = _record(name, folder, checkout)
        rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in conclusion.items())
        conclusion_file(name).write_text("{\n" + ",\n".join(rows) + "\n}\n")
        print(f"{name}: {conclusion}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
