"""Start stand-ins for Apollo and print their addresses: python -m stand_in MAP --count 3

The map is read and the planner is warmed up once. Then each stand-in is forked off.
"""

import argparse
import contextlib
import dataclasses
import gc
import os
import signal
import sys
import traceback

from stand_in.options import SIGNATURES, Options


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m stand_in", description=__doc__)
    parser.add_argument("map", help="an Apollo map folder or file, or `town`")
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--port", type=int, default=0, help="the first one's; else free ones")
    parser.add_argument("--flavour", type=int, choices=list(SIGNATURES), default=Options.flavour)
    parser.add_argument("--start", type=float, nargs=3, metavar=("X", "Y", "HEADING"))
    parser.add_argument("--boot", type=float, default=Options.boot)
    parser.add_argument("--discovery", type=float, default=Options.discovery)
    parser.add_argument("--pose-rate", type=float, default=Options.pose_rate)
    parser.add_argument("--debug-bytes", type=int, default=Options.debug_bytes)
    parser.add_argument("--prediction-boot", type=float, default=Options.prediction_boot)
    parser.add_argument("--standalone", action="store_true")
    parser.add_argument("--routing-errors", action="store_true")
    parser.add_argument(
        "--leash",
        action="store_true",
        help="start another on each port that is named on the input, and end when that ends",
    )
    return parser.parse_args()


def _warm_up(road, router):
    """Load the compiled kernels and the map's lazy parts, which would stall the first drive."""
    from evita_ros.model.vehicle import VehicleState
    from stand_in.decisions import decision_of
    from stand_in.driver import Driver

    lane = max(road.lanes.values(), key=lambda lane: lane.length)
    car = [0.0, *lane.point_at(0.0), lane.heading_at(0.0), 0.0, 0.0, 0.0, 0.0]
    x, y = lane.point_at(lane.length / 2)
    others = tuple(
        VehicleState(id=1, x=x, y=y, heading=car[3], speed=1.0, length=4.0, width=2.0, kind=kind)
        for kind in ("vehicle", "pedestrian")
    )
    driver = Driver(road, [lane.id], lane.point_at(lane.length), 1.0, car, 0.0)
    for now in (0.0, 0.1):
        driver.update(now, lambda lead: (others, {}))
    decision_of(road, driver, car)
    router.first_pose()


def _fork(road, router, options, port):
    """Print the address and the pid, once the new process listens."""
    from stand_in.instance import Instance

    parent, (told, tell) = os.getpid(), os.pipe()
    if not (pid := os.fork()):
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            instance = Instance(road, router, options, port)
            os.write(tell, str(instance.bridge.port).encode())
            instance.run(parent)
        except Exception:  # noqa: BLE001
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(tell)
    port = os.read(told, 16).decode()
    os.close(told)
    if not port:
        sys.exit("a stand-in could not start")
    print(f"127.0.0.1:{port} {pid}", flush=True)


def main():
    arguments = _arguments()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # threads would not survive the fork
    import stand_in.instance  # noqa: F401
    from evita_ros.errors import InputError
    from evita_ros.formats.maps import find_map, map_suffix, read_map
    from stand_in.routing import Router

    try:
        file = find_map(arguments.map)
        if map_suffix(file) == ".xml":
            raise InputError(f"{file} is not an Apollo map")
        road = read_map(file)
    except InputError as error:
        sys.exit(str(error))
    router = Router(file)
    options = Options(**{f.name: getattr(arguments, f.name) for f in dataclasses.fields(Options)})
    _warm_up(road, router)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for i in range(arguments.count):
        _fork(road, router, options, arguments.port and arguments.port + i)
    with contextlib.suppress(KeyboardInterrupt):
        if arguments.leash:
            for line in sys.stdin:
                _fork(road, router, options, int(line))
        else:
            print("These are stand-ins, not Apollo. Ctrl-C ends them.", file=sys.stderr)
            signal.pause()
    os._exit(0)  # unloading numba takes a while


if __name__ == "__main__":
    main()
