"""The safe distances of RSS. Each is how far two road users can close in at worst."""

import math

from evita_ros.core.geometry import Floats
from evita_ros.triage.rss.settings import RssSettings


def _travel(speed: float, time: float, acceleration: float, braking: float) -> float:
    """Speeding up for `time`, then braking. One that still moves away need not brake."""
    reached = speed + time * acceleration
    return (speed + reached) / 2 * time + max(reached, 0.0) ** 2 / (2 * braking)


def tolerated(safe: Floats, rss: RssSettings) -> Floats:
    """The gaps from which it is dangerous. Else a hand's breadth, long before, would decide."""
    return safe * (1 - rss.rss_slack)


def stopping_distance(speed: float, rss: RssSettings, braking: float | None = None) -> float:
    """The longest way to a halt that is still a proper response."""
    braking = braking or rss.rss_min_braking
    return _travel(max(speed, 0.0), rss.rss_response_time, rss.rss_max_acceleration, braking)


def emergency_distance(speed: float, rss: RssSettings) -> float:
    """The way to a halt at a steady speed for the response time, then with full braking."""
    return _travel(max(speed, 0.0), rss.rss_response_time, 0.0, rss.rss_max_braking)


def shortest_stop(speed: float, rss: RssSettings) -> float:
    return max(speed, 0.0) ** 2 / (2 * rss.rss_max_braking)


def earliest_arrival(speed: float, way: float, rss: RssSettings) -> float:
    """The least time for a `way` that a proper response allows. Infinite if it stops short."""
    speed, time, acceleration = max(speed, 0.0), rss.rss_response_time, rss.rss_max_acceleration
    reached = speed + time * acceleration
    if (rest := way - (speed + reached) / 2 * time) <= 0:
        return _time_for(way, speed, acceleration)
    return time + _time_for(rest, reached, -rss.rss_min_braking)


def latest_arrival(speed: float, way: float, rss: RssSettings) -> float:
    """The time for a `way` with full braking. Infinite if it stops short."""
    return _time_for(way, max(speed, 0.0), -rss.rss_max_braking)


def _time_for(way: float, speed: float, acceleration: float) -> float:
    if way <= 0:
        return 0.0
    squared = speed**2 + 2 * acceleration * way
    return 2 * way / (speed + math.sqrt(squared)) if squared > 0 else math.inf


def following_distance(rear: float, front: float, rss: RssSettings) -> float:
    """Between two that drive the same way at these speeds."""
    return max(stopping_distance(rear, rss) - shortest_stop(front, rss), 0.0)


def oncoming_distance(in_own_lane: float, wrong_way: float, rss: RssSettings) -> float:
    """Between two that drive towards each other at these speeds."""
    gentle = rss.rss_min_braking_in_own_lane
    return stopping_distance(in_own_lane, rss, gentle) + stopping_distance(wrong_way, rss)


def drift(speed: float, rss: RssSettings) -> float:
    """The longest way sideways that is still a proper response. `speed` is towards the other."""
    time, acceleration = rss.rss_response_time, rss.rss_sideways_acceleration
    return _travel(speed, time, acceleration, rss.rss_sideways_braking)


def sideways_distance(first: float, second: float, rss: RssSettings) -> float:
    """Between two side by side, each with its sideways speed towards the other."""
    return rss.rss_sideways_margin + max(drift(first, rss) + drift(second, rss), 0.0)
