"""Docker's command line: the few calls that we make, and what their failures mean."""

import json
import shutil
import time
from pathlib import Path

from apollo_bridge.instances.commands import CommandError, Commands

DEADLINE = 60.0  # seconds, for a command that changes something
QUERY_DEADLINE = 10.0

_ADVICE = {
    "permission denied": "you may not use Docker: join the group `docker`, and log in again",
    "cannot connect": "Docker's daemon does not answer: start it",
    "failed to connect": "Docker's daemon does not answer: start it",
    "did not end within": "Docker's daemon does not answer: restart it",
}


def local_images(commands: Commands) -> list[str]:
    """Each as REPOSITORY:TAG. As the first call of all, it says what is wrong with Docker."""
    if not shutil.which("docker"):
        raise CommandError("Docker is not installed: there is no `docker` on the PATH")
    listing = ["docker", "images", "--format", "{{.Repository}}:{{.Tag}}"]
    try:
        return commands.run(listing, DEADLINE).split()
    except CommandError as error:
        for symptom, advice in _ADVICE.items():
            if symptom in str(error).lower():
                raise CommandError(f"{advice} ({error})") from error
        raise


def has_gpu(commands: Commands) -> bool:
    """The test of Apollo's dev_start.sh. A build that saw a GPU cannot load without its driver."""
    if not any(map(shutil.which, ["nvidia-container-toolkit", "nvidia-container-runtime"])):
        return False
    try:
        return bool(commands.run(["nvidia-smi", "-L"], DEADLINE).strip())
    except CommandError:
        return False


def bind_mount(source: Path, target: str, *, is_writable: bool = False) -> list[str]:
    """--mount is one line of CSV, so it can quote any path; --volume cannot hold a colon."""
    quoted = '"source=' + str(source).replace('"', '""') + '"'
    return ["--mount", f"type=bind,{quoted},target={target}" + ("" if is_writable else ",readonly")]


def address_of(commands: Commands, name: str) -> str:
    """On the bridge network. It is empty until the container runs."""
    try:
        output = commands.run(["docker", "inspect", "--type", "container", name], QUERY_DEADLINE)
    except CommandError as error:
        if is_absent(error):
            return ""
        raise
    try:
        (container,) = json.loads(output)
        network = container["NetworkSettings"]["Networks"].get("bridge", {})
        return str(network.get("IPAddress", ""))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise CommandError(f"`docker inspect` gave an unknown answer: {output:.200}") from error


def remove(commands: Commands, name: str) -> None:
    """Returns when its name is free, also if the daemon was removing it already."""
    deadline = time.monotonic() + DEADLINE
    while True:
        try:
            commands.run(["docker", "rm", "--force", "--volumes", name], DEADLINE)
        except CommandError as error:
            if "already in progress" in str(error) and time.monotonic() < deadline:
                time.sleep(0.1)
                continue
            if not is_absent(error):
                raise
        return


def is_absent(error: CommandError) -> bool:
    return "no such container" in str(error).lower()
