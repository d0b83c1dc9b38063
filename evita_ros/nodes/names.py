"""Where our topics are in the graph: under the node's namespace, and as it remaps them."""

from rclpy.node import Node

from evita_ros.nodes.catalog import HOME
from evita_ros.topics import table
from evita_ros.topics.decoding import MOST_HEARD_VEHICLES


def root_of(node: Node) -> str:
    """Empty or /NAME: all that stands before our own names. /a/evita and /a both have /a."""
    return str(node.get_namespace()).removesuffix(f"/{HOME}").rstrip("/")


def hardware_id(node: Node) -> str:
    """Whose a status on /diagnostics is: evita, or a/evita."""
    return f"{root_of(node)}/{HOME}".lstrip("/")


def placed(node: Node, name: str) -> str:
    """One of our names, to give to rclpy. ROS has one /diagnostics for all namespaces."""
    return name if name == table.DIAGNOSTICS.name() else root_of(node) + name


def count_publishers(node: Node, name: str) -> int:
    """rclpy's own count does not remap."""
    return int(node.count_publishers(node.resolve_topic_name(placed(node, name))))


class VehicleNames:
    """Tells whose a topic of the graph is."""

    def __init__(self, node: Node) -> None:
        self._root, self._remapped = root_of(node), dict[str, int]()
        for vehicle in range(MOST_HEARD_VEHICLES):
            for topic in table.VEHICLE_TOPICS:
                name = placed(node, topic.name(vehicle))
                if (resolved := node.resolve_topic_name(name)) != name:
                    self._remapped[resolved] = vehicle

    def vehicle_of(self, name: str) -> int | None:
        if name in self._remapped or not name.startswith(f"{self._root}/"):
            return self._remapped.get(name)
        _, vehicle = table.find_topic(name.removeprefix(self._root)) or (None, None)
        return vehicle
