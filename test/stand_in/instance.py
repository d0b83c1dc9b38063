"""One running stand-in: its clock, its controls and its faults, in one thread."""

import json
import math
import os
import selectors
import socket
import time
from collections import deque
from dataclasses import replace

from stand_in import wire
from stand_in.bridge import Bridge
from stand_in.control import control_address
from stand_in.faults import EFFECTS, Fault
from stand_in.modules import Modules

_NEXT_PART = 0.002  # s between the parts of a split frame
_COMMANDS = ("reset", "arm", "disarm", "frames", "events", "status")


class Instance:
    def __init__(self, road, router, options, port):
        self._road, self._router, self._options = road, router, options
        self._selector = selectors.DefaultSelector()
        self._events, self._faults = deque(maxlen=100_000), []
        self.requests_to_ignore = 0
        self.bridge = Bridge(self._selector, port, options, self._deliver)
        self._controls = socket.socket(socket.AF_UNIX)
        self._controls.bind(control_address(self.bridge.port))
        self._controls.listen()
        self._selector.register(self._controls, selectors.EVENT_READ, self._obey)
        self._boot()

    def run(self, parent):
        """Serve for as long as the process `parent` lives."""
        while os.getppid() == parent:
            now = time.monotonic()
            self._keep_time(now)
            wait = min(due for due, _, _ in self._timers) - time.monotonic()
            if self.bridge.flush():
                wait = min(wait, _NEXT_PART)
            for key, _ in self._selector.select(max(wait, 0.0)):
                # An earlier handler may have closed this socket.
                if self._selector.get_map().get(key.fd) is key:
                    key.data()

    def _boot(self):
        self.modules = modules = Modules(
            self._road, self._router, self._options, self.bridge, self._note
        )
        self._is_up, self.resume_at = False, math.inf
        self._up_at = up_at = time.monotonic() + self._options.boot
        self._timers = [
            [up_at, 1 / self._options.pose_rate, modules.tick],
            [up_at, 0.1, modules.fill_in],
            [up_at, 1.0, modules.repeat_route],
            [0.0, 0.05, lambda: None],  # faults fall due while the modules boot, too
        ]

    def _keep_time(self, now):
        if not self._is_up and now >= self._up_at:
            self._is_up = True
            self.bridge.known_types |= set(wire.TYPES.values())
        if now >= self.resume_at:
            self.resume_at = math.inf
            self.bridge.resume()
        for fault in [fault for fault in self._faults if now >= fault.due]:
            self._fire(fault)
        for timer in self._timers:
            due, period, action = timer
            if now >= due:
                timer[0] = due + period * (1 + (now - due) // period)
                action()

    def _deliver(self, channel, content):
        if channel == wire.REQUEST and self.requests_to_ignore:
            self.requests_to_ignore -= 1
            self._note("ignored_request", "")
        elif self._is_up:
            self.modules.hear(channel, content)

    def _note(self, kind, detail):
        self._events.append((kind, time.monotonic(), detail))
        if kind == "route":
            for fault in self._faults:
                if fault.after is not None:
                    fault.due = min(fault.due, time.monotonic() + fault.after)

    def _fire(self, fault):
        fault.due, fault.times = math.inf, fault.times - 1
        if not fault.times:
            self._faults.remove(fault)
        self._note("fault", fault.name)
        EFFECTS[fault.name](self, **fault.arguments)

    def _obey(self):
        link, _ = self._controls.accept()
        link.settimeout(10)
        try:
            with link, link.makefile("rb") as stream:
                link.sendall(json.dumps(self._answer(stream.readline())).encode() + b"\n")
        except OSError:
            pass  # the asker has gone

    def _answer(self, line):
        try:
            command, arguments = json.loads(line)
            if command not in _COMMANDS:
                return {"error": f"no such command: {command}"}
            return {"result": getattr(self, command)(**arguments)}
        except (KeyError, TypeError, ValueError) as error:
            return {"error": repr(error)}

    def reset(self, start):
        if start:
            self._options = replace(self._options, start=tuple(start))
        self.bridge.restart()
        self._boot()
        self._note("reset", "")
        for fault in list(self._faults):
            fault.due = math.inf
            if fault.after is None:
                self._fire(fault)

    def arm(self, name, arguments, after, times):
        if name not in EFFECTS:
            raise ValueError(f"no such fault: {name}")
        self._faults.append(Fault(name, arguments, after, times))
        if after is None:
            self._fire(self._faults[-1])

    def disarm(self):
        self._faults, self.requests_to_ignore = [], 0

    def frames(self, channel, since):
        return [
            (op, name, arrival, content.hex(), client, fate)
            for op, name, arrival, content, client, fate in self.bridge.log
            if channel in (None, name) and arrival >= since
        ]

    def events(self):
        return list(self._events)

    def status(self):
        car = self.modules.car
        return {
            "is_up": self._is_up,
            "clients": len(self.bridge.clients),
            "connections": self.bridge.connections,
            "car": car and {"x": car[1], "y": car[2], "heading": car[3], "speed": car[6]},
            "has_route": self.modules.planning.route_stamp is not None,
            "dead": sorted(self.modules.dead),
            "cpu_seconds": time.process_time(),
        }
