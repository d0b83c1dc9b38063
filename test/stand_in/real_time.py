"""A stand-in for an Apollo that someone else drives, on the real clock."""

import itertools
import math
import threading
import time

from apollo import builders
from stand_in import bridge

_PERIOD, _POSES_A_PLAN = 0.02, 5  # s


class RealTime(bridge.Bridge):
    """Its car heads north from `place`. `plan` is published ten times a second."""

    def __init__(self, place=(0, 0)):
        super().__init__()
        self.place, self.speed, self.plan = place, 0.0, None
        self._is_over = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def close(self):
        self._is_over.set()
        super().close()

    def _run(self):
        start, way = time.monotonic(), 0.0
        for count in itertools.count():
            now = count * _PERIOD
            if self._is_over.wait(start + now - time.monotonic()):
                return
            (x, y), way = self.place, way + self.speed * _PERIOD
            self.publish(bridge.POSE, builders.pose(now, (x, y + way), math.pi / 2, self.speed))
            if self.plan and count % _POSES_A_PLAN == 0:
                self.plan.header.timestamp_sec = builders.START + now
                self.publish(bridge.PLAN, self.plan)
