"""The client against raw sockets, with frames that are written out by hand."""

import contextlib
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apollo import builders
from apollo_bridge import VehicleShape
from apollo_bridge.instances.contract import Address, Endpoint
from apollo_bridge.live import wire
from apollo_bridge.live.connection import Connection, exchange
from apollo_bridge.live.telemetry import Telemetry
from apollo_bridge.schema.channels import OBSTACLES, PLANNING, POSE
from apollo_bridge.schema.localization_pb import LocalizationEstimate


def published(channel, content):
    blobs = (struct.pack("<I", len(blob)) + blob for blob in (channel.encode(), content))
    return b"\x04" + b"".join(blobs)


@given(
    st.lists(st.tuples(st.sampled_from([POSE, PLANNING]), st.binary(max_size=40))),
    st.lists(st.integers(0, 400)),
)
def test_frames_may_be_split_and_joined_anywhere(messages, cuts):
    data, edges = b"".join(published(*each) for each in messages), sorted(cuts)
    reader = wire.FrameReader([POSE, PLANNING])
    pieces = (data[start:end] for start, end in zip([0, *edges], [*edges, None], strict=True))
    assert [message for piece in pieces for message in reader.feed(piece)] == messages


@pytest.mark.parametrize(
    "damage",
    [
        b"HTTP/1.1 400",
        b"\x04\xff\xff\xff\xff",
        published("/apollo/plannong", b""),
        published(PLANNING, b"")[:-4] + struct.pack("<I", wire.MAX_MESSAGE_SIZE + 1),
    ],
)
def test_damage_is_noticed_at_once_and_what_came_before_is_kept(damage):
    frames = wire.FrameReader([PLANNING]).feed(published(PLANNING, b"whole") + damage)
    assert next(frames) == (PLANNING, b"whole")
    with pytest.raises(wire.DamagedFrameError):
        next(frames)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield listener


def endpoint_of(server):
    return Endpoint("test", Address(*server.getsockname()))


def pump(connection, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        exchange([connection], time.monotonic() + 0.01)


def test_it_subscribes_and_announces_anew_on_each_connection(server):
    heard, endpoint = [], endpoint_of(server)
    connection = Connection(endpoint, lambda m, _: heard.append(m), reads=[PLANNING], writes=[POSE])
    greeting = (
        b"\x02\x10\0\0\0/apollo/planning\x1d\0\0\0apollo.planning.ADCTrajectory"
        b"\x03\x19\0\0\0/apollo/localization/pose\x28\0\0\0apollo.localization.LocalizationEstimate"
    )
    plan = builders.ADCTrajectory(header={"sequence_num": 7}).SerializeToString()
    endings = {b"": "it closed the connection", published(PLANNING, b"\xff"): "a damaged frame"}
    with contextlib.closing(connection):
        for count, (ending, fault) in enumerate(endings.items(), 1):
            pump(connection, lambda: connection.is_up)
            with server.accept()[0] as link:
                assert link.recv(len(greeting), socket.MSG_WAITALL) == greeting
                link.sendall(published(PLANNING, plan) + ending)
            pump(connection, lambda count=count: connection.breaks == count)
            assert fault in connection.fault
    assert [each.header.sequence_num for each in heard] == [7, 7]


def test_a_frame_that_the_bridge_could_not_write_at_once_is_heard_only_if_sealed(server):
    def plan(number, frame_size):
        message = builders.ADCTrajectory(
            header={"sequence_num": number}, replan_reason=20_000 * "."
        )
        spare = frame_size - len(published(PLANNING, message.SerializeToString()))
        message.replan_reason += spare * "."
        return message.SerializeToString()

    contents = [
        plan(1, 65_000),
        plan(2, 2**16 + 1),
        plan(3, 500_000) + wire.SEAL,
        plan(4, 30_000) + wire.SEAL,
    ]
    heard = []
    connection = Connection(endpoint_of(server), lambda m, _: heard.append(m), reads=[PLANNING])
    with contextlib.closing(connection), ThreadPoolExecutor() as pool:
        pump(connection, lambda: connection.is_up)
        with server.accept()[0] as link:
            pool.submit(link.sendall, b"".join(published(PLANNING, each) for each in contents))
            pump(connection, lambda: len(heard) + connection.dropped == len(contents))
    assert [each.header.sequence_num for each in heard] == [1, 3, 4]


def test_a_bridge_that_reads_nothing_never_blocks_us_and_is_hung_up_on(server):
    connection = Connection(endpoint_of(server), print, reads=[], writes=[OBSTACLES])
    with contextlib.closing(connection):
        pump(connection, lambda: connection.is_up)
        connection.publish({OBSTACLES: bytes(50_000_000)})
        pump(connection, lambda: connection.breaks)
    assert connection.fault == "it stopped reading"


def heard_pose(telemetry, stamp, x, now):
    message = builders.pose(stamp, (x, 0), speed=10)
    telemetry.hear(LocalizationEstimate.from_binary(message.SerializeToString()), now)


def test_poses_are_placed_by_their_stamps_however_late_they_are_read():
    telemetry = Telemetry(VehicleShape())
    for stamp, now in [(0.0, 50.0), (0.1, 50.4), (0.2, 50.4), (0.3, 50.4)]:
        heard_pose(telemetry, stamp, 10 * stamp, now)
    heard_pose(telemetry, 0.36, float("nan"), 50.4)
    assert [telemetry.poses.at(t).x for t in (49, 50.15, 51)] == pytest.approx(
        [0, 1.5, 3], abs=0.01
    )


@pytest.mark.parametrize("jump", [-3600, 3600])
def test_a_clock_that_is_set_is_learnt_again(jump):
    telemetry = Telemetry(VehicleShape())
    heard_pose(telemetry, 0, 0, 50.0)
    heard_pose(telemetry, jump, 1, 50.1)
    assert [when for when, _ in telemetry.poses] == pytest.approx([50.0, 50.1])
