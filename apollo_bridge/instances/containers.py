"""Apollo instances in Docker containers of our own, a new one for each scenario.

Apollo's dev_start.sh is not used: it removes a container and volumes that are named after the
user, and shares the host's network and processes. Nor do routing, prediction and planning need
its privileges, devices or volumes.
"""

import logging
import os
import platform
import re
import secrets
import time
from functools import cached_property
from pathlib import Path

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.instances import docker
from apollo_bridge.instances.commands import CommandError, Commands, Service
from apollo_bridge.instances.contract import START_LOG, Address, Endpoint, Instance, InstanceError
from apollo_bridge.instances.presets import Preset
from apollo_bridge.instances.workspace import Workspace, built_checkout

LABEL = "evita.apollo"  # its value is the process that made the container

_START_SCRIPT = "docker/scripts/dev_start.sh"
_POLL = 0.05  # s


def containers(preset: Preset, checkout: Path, count: int, workspace: Workspace) -> list[Instance]:
    """None is started yet.

    Raises:
        ApolloDataError: The checkout lacks something that Apollo needs.
    """
    checkout = built_checkout(checkout)
    image = preset.image or _image_of(checkout)
    fleet = secrets.token_hex(4)  # so that no name is ever another campaign's
    names = (f"evita-apollo-{fleet}-{index}" for index in range(count))
    return [_Container(name, preset, checkout, image, workspace) for name in names]


def _image_of(checkout: Path) -> str:
    script = checkout / _START_SCRIPT
    text = script.read_text("utf-8", errors="replace") if script.is_file() else ""
    assignment = rf"^VERSION_{platform.machine().upper()}=[\"']?([\w.-]+)"
    if not (tags := re.findall(assignment, text, re.MULTILINE)):
        raise ApolloDataError(
            checkout, f"names no image in {_START_SCRIPT}: set `image` in the preset"
        )
    return f"apolloauto/apollo:{tags[-1]}"


class _Container:
    """It ends with the input of `docker run`, and so also when this process is killed."""

    def __init__(
        self, name: str, preset: Preset, checkout: Path, image: str, workspace: Workspace
    ) -> None:
        self.name = name
        self._preset, self._checkout, self._workspace = preset, checkout, workspace
        self._wanted_image = image
        self._commands, self._service = Commands(), Service()
        self._may_exist = False

    def restart(self) -> Endpoint:
        workspace, preset = self._workspace, self._preset
        try:
            arguments = self._arguments
            self._service.stop()
            if self._may_exist:
                docker.remove(self._commands, self.name)
            run, self._may_exist = workspace.fresh_run(self.name), True
            variables = {**workspace.variables(preset, run), "EVITA_LIFELINE": "1"}
            words = [
                *("docker", "run", "--rm", "--interactive", "--name", self.name),
                *(word for pair in variables.items() for word in ("--env", "=".join(pair))),
                *arguments,
                *workspace.command(preset),
            ]
            self._service.start(words, run / START_LOG)
            return Endpoint(self.name, Address(self._host(run), preset.bridge_port), run)
        except (CommandError, OSError) as error:
            raise InstanceError(self.name, f"cannot start: {error}") from error

    def close(self) -> None:
        self._commands.close()
        self._service.close()
        if self._may_exist:
            try:
                docker.remove(Commands(), self.name)
            except (CommandError, OSError) as error:
                advice = "%s may be left over (%s); remove it with `docker rm --force %s`"
                logging.getLogger(__name__).warning(advice, self.name, error, self.name)
            self._may_exist = False

    @cached_property
    def _arguments(self) -> list[str]:
        """Of `docker run`, up to the image. The first time, it checks the build too."""
        preset, folder, image = self._preset, self._workspace.folder, self._local_image()
        has_gpu = docker.has_gpu(self._commands) if preset.gpu is None else preset.gpu
        arguments = [
            *("--label", f"{LABEL}={os.getpid()}"),
            *("--network", "bridge", "--ipc", "private", "--shm-size", "2g"),
            *(
                "--user",
                f"{os.getuid()}:{os.getgid()}",
                "--env",
                "HOME=/tmp",
                "--env",
                "USER=evita",
            ),
            *(["--gpus", "all"] if has_gpu else []),
            *docker.bind_mount(self._checkout, "/apollo", is_writable=True),
            *docker.bind_mount(folder, str(folder), is_writable=True),
            *("--entrypoint", "env", image),
        ]
        listing = ["ls", "-dL", "--", preset.environment, *preset.needs]
        try:
            self._commands.run(["docker", "run", "--rm", *arguments, *listing], docker.DEADLINE)
        except CommandError as error:
            raise CommandError(f"not all of the build is in {self._checkout}: {error}") from error
        return arguments

    def _local_image(self) -> str:
        """Never pulled: it is many gigabytes, and whoever built the checkout has it."""
        wanted = self._wanted_image
        for image in sorted(docker.local_images(self._commands), key=len):
            # dev_start.sh may have pulled it from a mirror, whose name then comes first.
            if f"/{image}".endswith((f"/{wanted}", f"/{wanted}:latest")):
                return image
        raise CommandError(
            f"Docker has no image {wanted}: pull it, or set the preset's `image` to the one "
            "that the checkout was built in"
        )

    def _host(self, run: Path) -> str:
        deadline = time.monotonic() + docker.DEADLINE
        while self._service.is_running and time.monotonic() < deadline:
            if host := docker.address_of(self._commands, self.name):
                return host
            time.sleep(_POLL)
        said = (run / START_LOG).read_text("utf-8", errors="replace").strip()
        raise CommandError(said or "its container got no IPv4 address")
