"""Stand-ins for a test: `with fleet(map_folder, 3, flavour=8) as stand_ins: ...`"""

import contextlib
import math
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from stand_in import control

RESET_COMMAND = (sys.executable, "-I", "-S", control.__file__)
"""Takes PORT or HOST:PORT, and optionally X Y HEADING."""

_START_DEADLINE = 600  # s; the planner may have to be compiled
_END_DEADLINE = 30  # s


class Frame(NamedTuple):
    """`fate` is ok, refused (a writer), no_writer, lost, wrong_type or closed (a bad op code)."""

    op: int
    channel: str
    time: float  # of its arrival, by time.monotonic()
    content: bytes  # the message, or the name of a type
    client: int  # connections count from 1
    fate: str


class Event(NamedTuple):
    kind: str
    time: float
    detail: str


class StandIn:
    """Every fault takes `after`, `times` and `always`.

    With `after`, it fires that many seconds after the next accepted route, and waits for that
    through any resets. Without, it fires now, and again after a reset if `times` is not used up.
    """

    def __init__(self, launcher):
        self._launcher = launcher
        self._adopt()

    def _adopt(self):
        output = self._launcher.stdout
        line = output.readline() if select.select([output], [], [], _START_DEADLINE)[0] else b""
        if not line:
            raise RuntimeError("a stand-in did not start; its error output says why")
        self.address, pid = line.decode().split()
        self.port, self.pid = int(self.address.rpartition(":")[2]), int(pid)

    def reset(self, start=None):
        """Drop all connections and state, as restarting the modules does. The logs stay."""
        control.ask(self.port, "reset", start=start)

    def frames(self, channel=None, since=0.0):
        rows = control.ask(self.port, "frames", channel=channel, since=since)
        return [Frame(*row[:3], bytes.fromhex(row[3]), *row[4:]) for row in rows]

    def events(self, kind=None):
        return [Event(*row) for row in control.ask(self.port, "events") if kind in (None, row[0])]

    def status(self):
        return control.ask(self.port, "status")

    def is_alive(self):
        try:
            self.status()
        except ConnectionError:
            return False
        return True

    def _arm(self, name, arguments, after=None, times=1, always=False):
        times = math.inf if always else times
        control.ask(self.port, "arm", name=name, arguments=arguments, after=after, times=times)

    def disarm(self):
        """Forget the armed faults. Those that have fired last until a reset."""
        control.ask(self.port, "disarm")

    def stall(self, seconds=None, **when):
        self._arm("stall", {"seconds": seconds}, **when)

    def garbage(self, kind="noise", **when):
        """noise (no op code), huge (a 4 GB length), cut (a short frame) or payload (no proto)."""
        self._arm("garbage", {"kind": kind}, **when)

    def ignore_routes(self, count=1, **when):
        """The count outlasts resets."""
        self._arm("ignore_routes", {"count": count}, **when)

    def blind(self, obstacles=True, lights=True, **when):
        self._arm("blind", {"obstacles": obstacles, "lights": lights}, **when)

    def lose_route(self, **when):
        self._arm("lose_route", {}, **when)

    def stop_planning(self, **when):
        self._arm("stop_planning", {}, **when)

    def stop_poses(self, **when):
        self._arm("stop_poses", {}, **when)

    def crash(self, **when):
        """Close every connection and refuse new ones, until a reset."""
        self._arm("crash", {}, **when)

    def kill(self, after=None):
        """SIGKILL. No reset helps after that, only `restart`."""
        if after is not None:
            self._arm("kill", {}, after)
        elif self.is_alive():
            os.kill(self.pid, signal.SIGKILL)
            deadline = time.monotonic() + _END_DEADLINE
            while Path(f"/proc/{self.pid}").exists() and time.monotonic() < deadline:
                time.sleep(0.005)

    def restart(self):
        """A new process on the same port, with no logs and no faults."""
        self.kill()
        self._launcher.stdin.write(f"{self.port}\n".encode())
        self._adopt()


@contextlib.contextmanager
def fleet(map_folder, count=1, **options):
    """A list of listening stand-ins. `options` are the fields of `Options`."""
    command = [sys.executable, "-m", "stand_in", str(map_folder), f"--count={count}", "--leash"]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, tuple | list):
            command += [flag, *(f"{number:.9f}" for number in value)]
        elif value is not None and value is not False:
            command.append(flag if value is True else f"{flag}={value}")
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    launcher = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))},
        start_new_session=True,  # a test's Ctrl-C is not meant for them
    )
    with launcher:
        try:
            yield [StandIn(launcher) for _ in range(count)]
        finally:
            os.killpg(launcher.pid, signal.SIGKILL)
