"""The instances that the settings name, from their temporary folder to their end."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from apollo_bridge import ApolloDataError
from apollo_bridge.instances.attached import AttachedInstance
from apollo_bridge.instances.containers import containers
from apollo_bridge.instances.contract import Address, Instance
from apollo_bridge.instances.local import ROOT, local_instances
from apollo_bridge.instances.presets import load_preset
from apollo_bridge.instances.workspace import Workspace
from evita_ros.errors import InputError
from evita_ros.interrupts import uninterrupted
from evita_ros.simulation.apollo.settings import FleetSettings


@contextlib.contextmanager
def open_instances(
    settings: FleetSettings, map_files: Mapping[str, bytes]
) -> Iterator[tuple[Sequence[Instance], Path]]:
    """And the folder of their map. Raises InputError."""
    with tempfile.TemporaryDirectory(prefix="evita-apollo-", ignore_cleanup_errors=True) as folder:
        workspace = Workspace(Path(folder))
        workspace.fill(map_files)
        instances = _instances(settings, workspace)
        try:
            yield instances, workspace.map_folder
        finally:
            close_all(instances)


def _instances(settings: FleetSettings, workspace: Workspace) -> Sequence[Instance]:
    count = settings.fleet_size
    try:
        if settings.apollo:
            addresses = settings.apollo.split(",")[:count]
            return [AttachedInstance(Address.parse(a), settings.apollo_reset) for a in addresses]
        preset = load_preset(settings.apollo_preset)
        if settings.apollo_checkout and not settings.apollo_local:
            return containers(preset, Path(settings.apollo_checkout), count, workspace)
        if settings.apollo_local or (ROOT / "bazel-bin").is_dir():
            return local_instances(preset, Path(settings.apollo_local or ROOT), count, workspace)
    except ApolloDataError as error:
        raise InputError(str(error)) from error
    except ValueError as error:  # a stored one, which was not checked as it was read
        raise InputError(f"apollo_reset: {error}") from error
    raise InputError(
        f"the apollo backend needs instances, and there is no built Apollo at {ROOT}: give one "
        "as apollo_local to start processes from, or as apollo_checkout to start containers from, "
        "or give running bridges as apollo (HOST:PORT,HOST:PORT)"
    )


def close_all(instances: Sequence[Instance]) -> None:
    with uninterrupted(), ThreadPoolExecutor(len(instances)) as closers:
        for instance in instances:
            closers.submit(instance.close)
