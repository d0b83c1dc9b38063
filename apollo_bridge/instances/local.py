"""Apollo instances as processes of this machine, each in namespaces of its own."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.instances import namespace
from apollo_bridge.instances.commands import CommandError, Service
from apollo_bridge.instances.contract import (
    START_LOG,
    Address,
    Endpoint,
    Instance,
    InstanceError,
    short_name,
)
from apollo_bridge.instances.presets import Preset
from apollo_bridge.instances.workspace import Workspace, built_checkout

ROOT = Path(namespace.ROOT)


def local_instances(
    preset: Preset, checkout: Path, count: int, workspace: Workspace
) -> list[Instance]:
    """None is started yet.

    Raises:
        ApolloDataError: The checkout cannot run here.
    """
    checkout = built_checkout(checkout)
    if sys.platform != "linux":
        raise ApolloDataError(checkout, "runs only on Linux")
    if not ROOT.is_dir():
        raise ApolloDataError(
            checkout,
            f"has to appear at {ROOT}, where Apollo looks for its files. "
            f"Make an empty folder for that: sudo mkdir {ROOT}",
        )
    for needed in map(Path, (preset.environment, *preset.needs)):
        here = checkout / needed.relative_to(ROOT) if needed.is_relative_to(ROOT) else needed
        if not (here.exists() or (checkout != ROOT.resolve() and _is_linked(here, checkout))):
            raise ApolloDataError(here, "is missing: build it, or choose another apollo_preset")
    return [_Local(f"apollo-{k}", preset, checkout, workspace) for k in range(1, count + 1)]


def _is_linked(path: Path, checkout: Path) -> bool:
    """Bazel's links lead through /apollo, so they hold only where the checkout is there."""
    target = path.resolve()
    inside = target.is_relative_to(ROOT.resolve())
    return inside and (checkout / target.relative_to(ROOT.resolve())).exists()


class _Local:
    def __init__(self, name: str, preset: Preset, checkout: Path, workspace: Workspace) -> None:
        self.name = name
        self._preset, self._checkout, self._workspace = preset, checkout, workspace
        self._service = Service(stop=subprocess.Popen.terminate)

    def restart(self) -> Endpoint:
        self._service.stop()
        workspace, preset = self._workspace, self._preset
        try:
            run = workspace.fresh_run(self.name)
            # No other instance shares its network, so none hears that multicast.
            variables = {**workspace.variables(preset, run), "EVITA_NOTIFIER": "multicast"}
            with socket.socket(socket.AF_UNIX) as broker, short_name(run / "broker") as name:
                broker.bind(name)
                broker.listen()
                own = [namespace.__file__, workspace.folder, self._checkout, broker.fileno()]
                self._service.start(
                    [sys.executable, "-I", "-S", *map(str, own), *workspace.command(preset)],
                    run / START_LOG,
                    env={**_without_ros(), **variables},
                    pass_fds=[broker.fileno()],
                )
        except (CommandError, OSError) as error:
            raise InstanceError(self.name, f"cannot start: {error}") from error
        address = Address("127.0.0.1", preset.bridge_port)
        return Endpoint(self.name, address, run, broker=run / "broker")

    def close(self) -> None:
        self._service.close()


def _without_ros() -> dict[str, str]:
    """ROS 2 brings libraries with the names of Cyber's Fast DDS, of other versions."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = (each for each in folders if each and not any(Path(each).glob("librmw*.so")))
    return {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(kept)}
