"""Runs one node: `python -m evita_ros.nodes NAME [--ros-args ...]`."""

import importlib
import sys

from evita_ros.core.collector import loading, tune_for_a_command
from evita_ros.errors import EvitaError
from evita_ros.nodes.signals import stop_on_signals
from evita_ros.printable import printable


def main(name: str) -> int:
    # Before the slow imports, so that an early Ctrl-C ends as cleanly as a late one.
    stop = stop_on_signals()
    tune_for_a_command()

    import rclpy
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    # rclpy's own handler would shut ROS down before the node has published its last message.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with loading():
            node = importlib.import_module(f"evita_ros.nodes.{name}")
        node.run(stop)
    except EvitaError as error:
        get_logger(f"evita.{name}").error(printable(error))
        return error.exit_status
    finally:
        rclpy.shutdown()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
