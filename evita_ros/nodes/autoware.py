"""Listens in the graphs of running Autowares. It publishes nothing there."""

import contextlib
import queue
import re
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import rclpy
from rclpy.context import Context
from rclpy.exceptions import NoTypeSupportImportedException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.type_support import check_for_type_support
from rosidl_generator_py.import_type_support_impl import (  # type: ignore[import-untyped,unused-ignore]
    UnsupportedTypeSupport,
)

from evita_ros.errors import InputError
from evita_ros.nodes.listening import Executor
from evita_ros.nodes.wire import message_class, within_offers
from evita_ros.printable import printable
from evita_ros.topics.autoware import names
from evita_ros.topics.autoware.car import NO_OPERATION_MODE
from evita_ros.topics.autoware.watching import Message, Receive
from evita_ros.topics.decoding import MOST_HEARD_VEHICLES

_PLACE = re.compile(r"(?P<domain>[0-9]{1,3})?(?P<namespace>(/[A-Za-z_]\w*)*)", re.ASCII)
_REMAPPED = re.compile(r"(?:/[A-Za-z_]\w*)+(?=:=)", re.ASCII)
_LAST_DOMAIN = 232
_SEARCH_PERIOD = 0.25  # s
_DISCOVERY = 5.0  # s in which publishers are found
_DEPTH = 100
_NOT_INSTALLED = (
    "Vehicle {vehicle}: {name} is not heard, as {package} is not installed for this Python. "
    "Source Autoware's workspace before the launch."
)
_UNLOADABLE = (ImportError, AttributeError, UnsupportedTypeSupport, NoTypeSupportImportedException)


class Place(NamedTuple):
    """Where one car's topics are."""

    domain: int
    namespace: str


def places_in(text: str, own_domain: int) -> dict[int, Place]:
    """By vehicle, from the argument `autoware`."""
    places = []
    for word in ["/"] if text.lower() == "true" else text.replace(",", " ").split():
        match = _PLACE.fullmatch(word.rstrip("/"))
        if not match or int(match["domain"] or 0) > _LAST_DOMAIN:
            raise InputError(
                f"autoware has {word!r}: expected true, or for each vehicle its ROS_DOMAIN_ID "
                "or its namespace, as 1,2 or /car_a,/car_b"
            )
        places.append(Place(int(match["domain"] or own_domain), match["namespace"]))
    if not 0 < len(set(places)) == len(places) <= MOST_HEARD_VEHICLES:
        raise InputError(f"autoware must name 1 to {MOST_HEARD_VEHICLES} vehicles, each once")
    return dict(enumerate(places, 1))


@contextlib.contextmanager
def listening_to(places: Mapping[int, Place], relay: Node) -> Iterator[Receive]:
    """`relay` gives the log, the namespace and the remappings.

    A listener's error is raised by the next call, or else at the end.
    """
    # A SimpleQueue waits for good if a signal's handler runs past the timeout.
    heard, graphs = queue.Queue[Message](), list[_Graph]()

    def receive(timeout: float) -> Message | None:
        for graph in graphs:
            graph.check()
        with contextlib.suppress(queue.Empty):
            return heard.get(timeout=timeout)
        return None

    with contextlib.ExitStack() as closing:
        for domain in {place.domain for place in places.values()}:
            cars = {i: place.namespace for i, place in places.items() if place.domain == domain}
            graphs.append(_Graph(domain, cars, heard, relay))
            closing.callback(graphs[-1].close)
        yield receive


class _Topics:
    """One car's, as the relay remaps them. The listener's own node knows none of its arguments."""

    def __init__(self, namespace: str, relay: Node) -> None:
        self._namespace = namespace
        self.pose = str(relay.resolve_topic_name(namespace + names.POSE.name))
        usual = [namespace + name for role in names.ROLES for name in role.names if "*" not in name]
        # rclpy does not list the rules, and only they tell which modules' factors are remapped.
        usual += (name for word in sys.argv for name in _REMAPPED.findall(word))
        self._actual = {name: str(relay.resolve_topic_name(name)) for name in usual}

    def source_of(self, name: str, type_name: str) -> names.Source | None:
        meanings = [usual for usual, actual in self._actual.items() if actual == name != usual]
        meanings += [name] if self._actual.get(name, name) == name else []
        found = (names.source_of(one, type_name, self._namespace) for one in meanings)
        return next((one._replace(name=name) for one in found if one), None)


class _Graph:
    """One ROS domain, with a thread of its own. Topics are found as they appear."""

    def __init__(
        self, domain: int, cars: Mapping[int, str], heard: queue.Queue[Message], relay: Node
    ) -> None:
        self._domain, self._heard, self._log = domain, heard, relay.get_logger()
        self._cars = {i: _Topics(namespace, relay) for i, namespace in cars.items()}
        self._context = Context()
        rclpy.init(
            args=[],
            context=self._context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self._node = Node(
            "autoware_listener",
            namespace=relay.get_namespace(),
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._known: set[tuple[int, names.Source]] = set()
        self._done = threading.Event()
        self._thread = ThreadPoolExecutor(1, f"domain {domain}")
        self._spinning = self._thread.submit(self._spin)

    def check(self) -> None:
        """Raises what has ended the thread."""
        if self._spinning.done():
            self._spinning.result()

    def close(self) -> None:
        self._done.set()
        self._thread.shutdown()
        self._node.destroy_node()
        self._context.shutdown()
        self.check()

    def _spin(self) -> None:
        executor = Executor(context=self._context)
        executor.add_node(self._node)
        search_due, complaint_due = 0.0, time.monotonic() + _DISCOVERY
        try:
            while not self._done.is_set():
                if (now := time.monotonic()) >= search_due:
                    search_due = now + _SEARCH_PERIOD
                    self._search()
                if now >= complaint_due:
                    complaint_due = float("inf")
                    self._complain()
                executor.spin_once(timeout_sec=_SEARCH_PERIOD)
        finally:
            executor.remove_node(self._node)
            executor.shutdown()

    def _search(self) -> None:
        for name, kinds in self._node.get_topic_names_and_types():
            for vehicle, topics in self._cars.items():
                if not (found := topics.source_of(name, kinds[0])):
                    continue
                if any((vehicle, found._replace(type_name=one)) in self._known for one in kinds):
                    continue
                # Until a publisher is known, so is neither its type nor whether it is latched.
                if publishers := self._node.get_publishers_info_by_topic(name):
                    source = found._replace(type_name=publishers[0].topic_type)
                    self._known.add((vehicle, source))
                    self._subscribe(vehicle, source, [one.qos_profile for one in publishers])

    def _subscribe(self, vehicle: int, source: names.Source, offers: list[QoSProfile]) -> None:
        if not source.is_readable:
            self._warn(f"{source.name} is passed over: it has {source.type_name}.")
            return
        try:
            kind = message_class(source.type_name)
            check_for_type_support(kind)  # which is built for one version of Python
        except _UNLOADABLE:
            package = source.type_name.partition("/")[0]
            self._warn(_NOT_INSTALLED.format(vehicle=vehicle, name=source.name, package=package))
            return

        def hear(data: bytes) -> None:
            self._heard.put(Message(vehicle, source, data, time.monotonic()))

        wish = QoSProfile(
            depth=_DEPTH,
            reliability=ReliabilityPolicy.RELIABLE,
            durability=DurabilityPolicy.TRANSIENT_LOCAL,
        )
        self._node.create_subscription(
            kind, source.name, hear, within_offers(wish, offers), raw=True
        )
        if source.role is names.POSE:
            self._log.info(f"Vehicle {vehicle} is {source.name} in domain {self._domain}.")

    def _complain(self) -> None:
        for vehicle, topics in self._cars.items():
            roles = {source.role for i, source in self._known if i == vehicle}
            if names.POSE not in roles:
                where = f"{topics.pose} in domain {self._domain}"
                self._warn(f"Vehicle {vehicle}: nothing publishes {where} yet.")
            elif names.OPERATION_MODE not in roles:
                self._warn(f"Vehicle {vehicle}: {NO_OPERATION_MODE}.")

    def _warn(self, text: str) -> None:
        self._log.warning(printable(text))
