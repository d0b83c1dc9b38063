"""Draw tasks as a campaign on Apollo does, and ask the real router for each.

    PYTHONPATH=test scripts/loopback-only.sh unshare --ipc python -m peers.apollo_tasks COUNT MAP...

It needs the Apollo at /apollo, with its routing and its bridge.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from apollo_bridge import VehicleShape
from apollo_bridge.live import messages
from apollo_bridge.live.connection import Connection, Endpoint, exchange
from apollo_bridge.schema import channels
from apollo_bridge.schema.common_pb import Header
from evita_ros.config.settings import Settings
from evita_ros.core.routes import find_route
from evita_ros.core.scenario import start_state
from evita_ros.maps.reading import find_map, read_map
from evita_ros.planners.contract import Mission
from evita_ros.search.placement import Placer
from evita_ros.simulation.apollo.apollo_map import ApolloMap
from peers.apollo import APOLLO, make_routing_map

_PORT = 9090
_PATIENCE = 20.0  # s


def missions(road, count):
    """From the whole map, and always the same."""
    settings, rng = Settings(planner="apollo", region="all"), np.random.default_rng(0)
    placer = Placer(road, settings)
    for av in filter(None, (placer.new_av((), rng) for _ in range(count))):
        route = find_route(road, av.start, av.goal, settings.lane_change_room)
        start = start_state(road, 1, av, route, settings)
        yield Mission(
            road=road,
            start=start,
            start_position=av.start,
            goal=av.goal,
            route=route,
            default_speed_limit=settings.default_speed_limit,
            seed=0,
        )


@contextlib.contextmanager
def router(path):
    """Gives a function from waypoints to the response."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder, flags = Path(name), f"{APOLLO}/modules/routing/conf/routing.conf"
        make_routing_map(path, folder)
        (folder / "flags").write_text(f"--flagfile={flags}\n--map_dir={name}\n--log_dir={name}\n")
        dag = (APOLLO / "modules/routing/dag/routing.dag").read_text()
        (folder / "routing.dag").write_text(dag.replace(flags, f"{name}/flags"))
        cyber = {"CYBER_PATH": f"{APOLLO}/cyber", "CYBER_IP": "127.0.0.1", "GLOG_log_dir": name}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for program, *words in (
            ["modules/contrib/cyber_bridge/cyber_bridge"],
            ["cyber/mainboard/mainboard", "-d", f"{name}/routing.dag"],
        ):
            command = [APOLLO / "bazel-bin" / program, *words]
            process = subprocess.Popen(command, cwd=APOLLO, env=os.environ | cyber, **quiet)
            stack.enter_context(process)
            stack.callback(process.kill)
        heard = {}

        def hear(response, _):
            heard[response.routing_request.header.sequence_num] = response

        connection = Connection(
            Endpoint("router", ("127.0.0.1", _PORT)),
            hear,
            reads=[channels.ROUTING_RESPONSE],
            writes=[channels.ROUTING_REQUEST],
        )
        stack.callback(connection.close)

        def ask(waypoints):
            number, deadline = len(heard) + 1, time.monotonic() + _PATIENCE
            request = messages.routing_request(Header(sequence_num=number), waypoints)
            while number not in heard:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"the router does not answer on {path}")
                connection.announce()
                connection.publish({channels.ROUTING_REQUEST: request.to_binary()})
                exchange([connection], time.monotonic() + 0.5, lambda: number in heard)
            return heard[number]

        yield ask


def verdicts(path, count):
    road = read_map(path)
    ours = ApolloMap(path, road)
    with router(path) as ask:
        for mission in missions(road, count):
            waypoints = ours.waypoints(mission, VehicleShape())
            response = ask(waypoints)
            if not response.road:
                yield "refused", waypoints
            else:
                yield "disowned" if ours.mismatch(response, waypoints[-1]) else "routed", waypoints


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        found = list(verdicts(find_map(argument), int(sys.argv[1])))
        print(argument, dict(Counter(verdict for verdict, _ in found)), flush=True)
        for verdict, waypoints in [one for one in found if one[0] != "routed"][:3]:
            print(f"  {verdict}:", ", ".join(f"{one.lane} at {one.s:.1f}" for one in waypoints))
