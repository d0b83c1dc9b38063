"""Docker's command line: the few calls that we make, and what their failures mean."""

import json
import shutil
from dataclasses import dataclass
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


@dataclass(frozen=True, kw_only=True)
class State:
    """`fault` is None for a sound container; `host` is its address on the bridge network."""

    fault: str | None
    host: str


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


def state_of(commands: Commands, name: str) -> State:
    try:
        output = commands.run(["docker", "inspect", "--type", "container", name], QUERY_DEADLINE)
    except CommandError as error:
        if is_absent(error):
            return State(fault="its container has been removed", host="")
        raise
    try:
        (container,) = json.loads(output)
        state = container["State"]
        network = container["NetworkSettings"]["Networks"].get("bridge", {})
        fault = None
        if state["OOMKilled"]:  # also when the container itself lives on
            fault = "a process of its container was killed for lack of memory"
        elif state["Status"] == "exited":
            fault = f"its container has exited with status {state['ExitCode']}"
        elif state["Status"] != "running":
            fault = f"its container is {state['Status']}"
        return State(fault=fault, host=network.get("IPAddress", ""))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise CommandError(f"`docker inspect` gave an unknown answer: {output:.200}") from error


def remove(commands: Commands, name: str) -> None:
    try:
        commands.run(["docker", "rm", "--force", "--volumes", name], DEADLINE)
    except CommandError as error:
        if not is_absent(error):
            raise


def is_absent(error: CommandError) -> bool:
    return "no such container" in str(error).lower()
