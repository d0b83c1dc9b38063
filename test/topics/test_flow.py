import threading

import pytest

from evita_ros.topics import flow
from evita_ros.topics.flow import Audience, Pace, Receipt


class FakeTime:
    """Stands in for the clock and for the stop event, whose waits move it."""

    now = 100.0

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds


@pytest.fixture
def time(monkeypatch):
    monkeypatch.setattr(flow, "time", FakeTime())
    return flow.time


@pytest.mark.parametrize(("factor", "seconds"), [(0, 0.1), (1, 1.0), (4, 0.25)])
def test_the_work_of_a_step_counts_toward_its_time(time, factor, seconds):
    pace = Pace(factor, time)
    pace.wait(0.0)
    for _ in range(10):
        time.now += 0.01
        pace.wait(0.1)
    assert time.now == pytest.approx(100 + seconds)


def test_a_delay_is_not_made_up_for(time):
    pace = Pace(1, time)
    pace.wait(0.0)
    time.now += 60
    for _ in range(11):
        pace.wait(0.1)
    assert time.now == pytest.approx(161)


def test_a_step_lets_one_wait_through_and_a_resume_saves_none_up():
    stop = threading.Event()
    pace = Pace(0, stop)
    pace.step()
    pace.resume()
    pace.step()
    pace.wait_while_paused()  # as between two scenarios, which uses no step
    pace.wait(0.1)
    waiting = threading.Thread(target=pace.wait, args=(0.1,), daemon=True)
    waiting.start()
    waiting.join(0.2)
    assert waiting.is_alive()
    pace.step()
    waiting.join(60)
    assert (waiting.is_alive(), pace.is_paused) == (False, True)


def test_a_stop_ends_the_pause_and_the_pacing():
    stop = threading.Event()
    pace = Pace(1e-3, stop)
    pace.wait(0.0)
    pace.pause()
    waiting = threading.Thread(target=pace.wait, args=(3600,), daemon=True)
    waiting.start()
    stop.set()
    waiting.join(60)
    assert not waiting.is_alive()


@pytest.mark.parametrize(
    ("receipt", "is_behind"),
    [
        (Receipt(50, frozenset({1, 2})), False),
        (Receipt(49, frozenset({1, 2})), True),
        (Receipt(50, frozenset({2})), True),
        (Receipt(999, frozenset({1})), True),
        (None, True),
    ],
)
def test_a_listener_that_stays_behind_is_given_up_once(receipt, is_behind):
    given_up = []
    audience = Audience(["monitor"], threading.Event(), given_up.append, patience=0)
    audience.hear("stranger", Receipt(0, frozenset()))
    if receipt:
        audience.hear("monitor", receipt)
    for _ in range(2):
        audience.wait(50, [1], latest=60)
    assert given_up == ["monitor"] * is_behind


def test_a_publisher_goes_on_when_the_receipt_comes():
    order = []
    audience = Audience(["monitor"], threading.Event(), order.append)

    def confirm():
        order.append("confirmed")
        audience.hear("monitor", Receipt(50, frozenset()))

    threading.Timer(0.1, confirm).start()
    audience.wait(50)
    assert order == ["confirmed"]


def test_another_listener_gets_a_moment_to_connect_to_each_new_vehicle():
    audience = Audience([], threading.Event(), print)
    audience.hear("monitor", Receipt(0, frozenset()))
    audience.greet([1], grace=0)
    greeting = threading.Thread(target=audience.greet, args=([1, 2], 600), daemon=True)
    greeting.start()
    greeting.join(0.1)
    assert greeting.is_alive()

    audience.hear("monitor", Receipt(0, frozenset({2})))  # 1 has had its moment
    greeting.join(60)
    assert not greeting.is_alive()
