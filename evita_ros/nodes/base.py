"""What every node needs: its place in the graph, and a thread that answers ROS."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from evita_ros.nodes.catalog import HOME, NodeSpec


@contextmanager
def open_node(spec: NodeSpec) -> Iterator[Node]:
    """The node /evita/NAME, unless it is remapped."""
    node = Node(spec.name, namespace=HOME)
    try:
        yield node
    finally:
        node.destroy_node()


@contextmanager
def spinning_node(spec: NodeSpec) -> Iterator[Node]:
    """A node that answers requests while the caller's thread does the work."""
    with open_node(spec) as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        done = threading.Event()

        def spin() -> None:
            while not done.is_set():
                executor.spin_once(timeout_sec=0.1)

        thread = threading.Thread(target=spin, name="spin")
        thread.start()
        try:
            yield node
        finally:
            done.set()
            thread.join()
            executor.shutdown()
