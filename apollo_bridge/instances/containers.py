"""Apollo instances in Docker containers of our own.

Apollo's dev_start.sh is not used: it removes a container and volumes that are named after the
user, and shares the host's network and processes. Nor do routing, prediction and planning need
its privileges, devices or volumes.
"""

import contextlib
import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.instances import docker
from apollo_bridge.instances.checkout import (
    FLAG_FILE,
    LOG_FOLDER,
    MAP_TARGET,
    Checkout,
    read_checkout,
)
from apollo_bridge.instances.commands import CommandError, Commands, filled, split_command
from apollo_bridge.instances.contract import Address, Instance, InstanceError, StartPose
from apollo_bridge.instances.presets import Preset

LABEL = "evita.apollo"  # its value is the process that made the container

_LOGS = f"/apollo/{LOG_FOLDER}"
_LOG_TAIL = 4000  # bytes of each file

# The only code that a shell gets; everything else is its arguments. Apollo's scripts read $1 and
# set variables of their own, hence `set --` and the long name.
_RUN_MODULE = (
    'exec >"$1" 2>&1; shift; evita_words=("$@"); set --; source "${evita_words[0]}"; '
    '"${evita_words[@]:1}"; echo "ended with status $?"'
)
_SHOW_LOGS = 'size=$1; shift; tail -v -c "$size" -- "$@" 2>/dev/null; true'


def containers(preset: Preset, checkout: Path, count: int, map_folder: Path) -> list[Instance]:
    """`count` instances of a built checkout that drive on the given map. None is started yet.

    Raises:
        ApolloDataError: The checkout or the map lacks something that Apollo needs.
    """
    found = read_checkout(checkout, map_folder)
    if not (preset.image or found.image_tag):
        cause = "names no image in docker/scripts/dev_start.sh: set `image` in the preset"
        raise ApolloDataError(checkout, cause)
    fleet = secrets.token_hex(4)  # so that no name is ever another campaign's
    return [_Container(f"evita-apollo-{fleet}-{index}", preset, found) for index in range(count)]


class _Container:
    can_reset = True

    def __init__(self, name: str, preset: Preset, checkout: Checkout) -> None:
        self.name = name
        self._preset = preset
        self._checkout = checkout
        self._commands = Commands()
        self._may_exist = False
        self._flag_file = Path(tempfile.gettempdir(), f"{name}.flags")

    def start(self) -> None:
        with self._failing_as("cannot start"):
            image = self._image()
            if self._may_exist:
                docker.remove(self._commands, self.name)
            self._create(image)
            self._docker("start", self.name)
        needed = [self._preset.environment, *self._preset.needs]
        with self._failing_as(f"cannot find all of the build in {self._checkout.folder}"):
            self._docker("exec", self.name, "ls", "-dL", "--", *needed)

    def reset(self, pose: StartPose) -> Address:
        with self._failing_as("cannot reset"):
            # Unlike killing the modules, this also drops Cyber's shared memory and the logs.
            self._docker("restart", "-t", "0", self.name)
            for module, command in self._preset.modules.items():
                words = filled(split_command(command, StartPose._fields), pose)
                arguments = [f"{_LOGS}/{module}.out", self._preset.environment, *words]
                self._docker("exec", "--detach", self.name, *_bash(_RUN_MODULE, *arguments))
            state = docker.state_of(self._commands, self.name)
        if state.fault or not state.host:
            raise InstanceError(self.name, state.fault or "its container has no IPv4 address")
        return Address(state.host, self._preset.bridge_port)

    def fault(self) -> str | None:
        try:
            return docker.state_of(self._commands, self.name).fault
        except CommandError as error:
            return f"its container cannot be inspected: {error}"

    def logs(self) -> str:
        """Planning's log comes last, after what each module printed: that shows a crash."""
        modules = sorted(self._preset.modules, key=lambda module: module == "planning")
        files = [*(f"{_LOGS}/{module}.out" for module in modules), f"{_LOGS}/planning.INFO"]
        words = ["docker", "exec", self.name, *_bash(_SHOW_LOGS, str(_LOG_TAIL), *files)]
        try:
            return self._commands.run(words, docker.QUERY_DEADLINE)
        except (CommandError, OSError):
            return ""

    def close(self) -> None:
        self._commands.close()
        if self._may_exist:
            self._remove_for_good()
        with contextlib.suppress(OSError):
            self._flag_file.unlink()

    def _remove_for_good(self) -> None:
        for _ in range(2):  # a restart that was cut short goes on in the daemon, and can foil one
            try:
                docker.remove(Commands(), self.name)
            except (CommandError, OSError) as error:
                cause = str(error)
            else:
                self._may_exist = False
                return
        advice = "%s is left over (%s); remove it with `docker rm --force %s`"
        logging.getLogger(__name__).warning(advice, self.name, cause, self.name)

    def _image(self) -> str:
        """Never pulled: it is many gigabytes, and whoever built the checkout has it."""
        wanted = self._preset.image or f"apolloauto/apollo:{self._checkout.image_tag}"
        for image in sorted(docker.local_images(self._commands), key=len):
            # dev_start.sh may have pulled it from a mirror, whose name then comes first.
            if f"/{image}".endswith((f"/{wanted}", f"/{wanted}:latest")):
                return image
        raise CommandError(
            f"Docker has no image {wanted}: pull it, or set the preset's `image` to the one "
            "that the checkout was built in"
        )

    def _create(self, image: str) -> None:
        has_gpu = docker.has_gpu(self._commands) if self._preset.gpu is None else self._preset.gpu
        user, group = os.getuid(), os.getgid()
        words = [
            *("docker", "create", "--name", self.name, "--label", f"{LABEL}={os.getpid()}"),
            *("--network", "bridge", "--ipc", "private", "--shm-size", "2g", "--ulimit", "core=0"),
            *("--user", f"{user}:{group}", "--env", "HOME=/tmp", "--env", "USER=evita"),
            *(["--gpus", "all"] if has_gpu else []),
            *docker.bind_mount(self._checkout.folder, "/apollo", is_writable=True),
            *docker.bind_mount(self._flag_file, f"/apollo/{FLAG_FILE}"),
            *docker.bind_mount(self._checkout.map_folder, MAP_TARGET),
            *("--tmpfs", f"{_LOGS}:uid={user},gid={group},size=1g"),
            *("--workdir", "/apollo", "--entrypoint", "sleep", image, "infinity"),
        ]
        self._may_exist = True
        try:
            self._flag_file.unlink(missing_ok=True)
            with self._flag_file.open("xb") as file:
                file.write(self._checkout.flags)
            # If it were killed, the daemon could make the container after `close` had looked.
            self._commands.run(words, docker.DEADLINE, must_finish=True)
        except CommandError:
            self._flag_file.unlink(missing_ok=True)  # `close` may have come before it was written
            raise

    def _docker(self, *words: str) -> None:
        self._commands.run(["docker", *words], docker.DEADLINE)

    @contextlib.contextmanager
    def _failing_as(self, summary: str) -> Iterator[None]:
        try:
            yield
        except (CommandError, OSError) as error:
            raise InstanceError(self.name, f"{summary}: {error}") from error


def _bash(script: str, *arguments: str) -> list[str]:
    return ["bash", "-c", script, "bash", *arguments]
