import subprocess
import sys
from pathlib import Path

import pytest

import evita_ros
from evita_ros.nodes.catalog import Argument, NodeSpec


@pytest.mark.usefixtures("ros")
@pytest.mark.parametrize(
    "value", ["", "2024", "1e3", "08", "no", "[a]", "a: b", "a:=b", 'it\'s "x"', "C:\\é #1", " a "]
)
def test_a_node_receives_a_value_as_it_was_typed(value):
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from evita_ros.nodes.base import spinning_node
    from evita_ros.nodes.parameters import Parameters

    spec = NodeSpec("probe", (Argument("out", "default", "A folder."),))
    rclpy.init(
        args=["--ros-args", *spec.ros_arguments({"out": value})],
        signal_handler_options=SignalHandlerOptions.NO,
    )
    try:
        with spinning_node(spec) as node:
            assert Parameters(node, spec) == {"out": value}
    finally:
        rclpy.shutdown()


def test_the_catalog_imports_with_the_standard_library_alone():
    without_site_packages = [sys.executable, "-S", "-E"]
    result = subprocess.run(
        [*without_site_packages, "-c", "import evita_ros.nodes.catalog"],
        cwd=Path(evita_ros.__file__).parents[1],
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
