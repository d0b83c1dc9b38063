"""A stand-in for the `docker` program, which records its calls and runs no container.

`DockerStandIn` puts this file on the PATH as `docker`. Each call is a process of its own, so the
state is a JSON file. It knows only the commands and options that apollo_bridge uses.
"""

import argparse
import contextlib
import csv
import fcntl
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

IMAGE_TAG = "dev-for-tests"


def make_checkout(folder):
    """What can be seen of a built Apollo from the host."""
    tags = "".join(f'VERSION_{machine}="{IMAGE_TAG}"\n' for machine in ("X86_64", "AARCH64"))
    for name, text in {
        "docker/scripts/dev_start.sh": tags,
        "modules/common/data/global_flagfile.txt": "--use_sim_time=false\n--map_dir=/elsewhere",
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    (folder / "data/log").mkdir(parents=True)
    (folder / "bazel-bin").symlink_to("/apollo/.cache/bazel/bin")
    return folder


def make_map_folder(folder, base_map=b""):
    folder.mkdir(parents=True)
    (folder / "base_map.bin").write_bytes(base_map)
    (folder / "routing_map.bin").touch()
    (folder / "sim_map.bin").touch()
    return folder


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


class DockerStandIn:
    """Set PATH to `self.path`.

    A container whose name ends in -N has `addresses[N]`. After each call that succeeds on a
    container, `hook + [its address, *the call's words]` is run to its end, if there is a hook.
    """

    def __init__(self, folder, addresses=None, hook=None):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.path = f"{folder}{os.pathsep}{os.environ['PATH']}"
        words = shlex.join([sys.executable, "-IS", __file__, str(folder)])
        (folder / "docker").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (folder / "docker").chmod(0o755)
        state = {
            "addresses": addresses or [f"127.0.0.{host}" for host in range(2, 12)],
            "hook": hook,
            "images": ["ubuntu:24.04", f"apolloauto/apollo:{IMAGE_TAG}"],
            "absent_paths": [],
            "logs": "",
            "failures": {},
            "held": [],
            "in_flight": 0,
            "calls": [],
            "containers": {},
        }
        (folder / "state.json").write_text(json.dumps(state))

    def __getitem__(self, key):
        with _state(self._folder) as state:
            return state[key]

    def set(self, **values):
        """`failures` maps a command, such as "create", to the error message that it prints.

        A command in `held` waits until it is taken out. As in Docker's daemon, it is then carried
        out even if its client has been killed.
        """
        with _state(self._folder) as state:
            state.update(values)

    def set_container(self, name, **values):
        """Such as Status="exited", ExitCode=137, OOMKilled=True. An unknown name is added."""
        with _state(self._folder) as state:
            state["containers"].setdefault(name, _new_container({})).update(values)

    def calls(self, command=None):
        return [words for words in self["calls"] if command in (None, words[0])]


@contextlib.contextmanager
def _state(folder):
    with (folder / "state.json").open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        yield state
        file.seek(0)
        file.write(json.dumps(state))
        file.truncate()


def _new_container(options):
    return {"Status": "created", "ExitCode": 0, "OOMKilled": False, "running": [], **options}


def _parse(words):
    parser = argparse.ArgumentParser(prog="docker")
    commands = parser.add_subparsers(dest="command", required=True)
    for command, (flags, options) in {
        "images": ("", "--format"),
        "create": (
            "",
            (
                "--name --label --network --ipc --shm-size --ulimit --user --env --gpus --mount "
                "--tmpfs --workdir --entrypoint"
            ),
        ),
        "start": ("", ""),
        "restart": ("", "-t"),
        "exec": ("--detach", ""),
        "inspect": ("", "--type"),
        "rm": ("--force --volumes", ""),
    }.items():
        if command != words[0]:
            continue
        each = commands.add_parser(command, allow_abbrev=False)
        for flag in flags.split():
            each.add_argument(flag, action="store_true")
        for option in options.split():
            each.add_argument(option, action="append", default=[])
        if command != "images":
            each.add_argument("subject")
        if command in ("create", "exec"):
            each.add_argument("rest", nargs=argparse.REMAINDER)
    return parser.parse_args(words)


def _create(state, call):
    if call.name[0] in state["containers"]:
        sys.exit(f'Conflict. The container name "/{call.name[0]}" is already in use')
    if call.subject not in state["images"]:
        sys.exit(f"Unable to find image '{call.subject}' locally")
    mounts = {}
    for mount in call.mount:
        fields = dict(field.partition("=")[::2] for field in next(csv.reader([mount])))
        if not fields.keys() <= {"type", "source", "target", "readonly"}:
            sys.exit(f'invalid argument "{mount}" for "--mount" flag')
        if not Path(fields["source"]).exists():
            sys.exit(f"bind source path does not exist: {fields['source']}")
        mounts[fields["target"]] = fields
    state["containers"][call.name[0]] = _new_container(vars(call) | {"mounts": mounts})


def _exec(state, container, call):
    if container["Status"] != "running":
        sys.exit(f"Error response from daemon: container {call.subject} is not running")
    if call.detach:
        container["running"].append(call.rest)
    elif call.rest[0] != "ls":
        print(state["logs"], end="")
    elif absent := [path for path in call.rest if path in state["absent_paths"]]:
        sys.exit(f"ls: cannot access '{absent[0]}': No such file or directory")


def _carry_out(state, call):
    """Returns the address of the container that it was about."""
    if call.command in state["failures"]:
        sys.exit(state["failures"][call.command])
    if call.command == "images":
        print("\n".join(state["images"]))
        return None
    if call.command == "create":
        return _create(state, call)
    container = state["containers"].get(call.subject)
    if container is None:
        sys.exit(f"Error response from daemon: No such container: {call.subject}")
    address = state["addresses"][int(call.subject.rpartition("-")[2])]
    is_running = container["Status"] == "running"
    if call.command in ("start", "restart"):
        container.update(Status="running", ExitCode=0, OOMKilled=False, running=[])
    elif call.command == "exec":
        _exec(state, container, call)
    elif call.command == "inspect":
        status = {key: container[key] for key in ("Status", "ExitCode", "OOMKilled")}
        networks = {"bridge": {"IPAddress": address if is_running else ""}}
        print(json.dumps([{"State": status, "NetworkSettings": {"Networks": networks}}]))
    elif is_running and not call.force:
        sys.exit("Error response from daemon: cannot remove container: container is running")
    else:
        del state["containers"][call.subject]
    return address


def _is_held(folder, command):
    with _state(folder) as state:
        return command in state["held"]


def main(folder, words):
    with _state(folder) as state:
        state["calls"].append(words)
    call = _parse(words)
    is_held = _is_held(folder, call.command)
    if is_held:
        if daemon := os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(daemon, 0)[1]))
        os.setsid()
        with _state(folder) as state:
            state["in_flight"] += 1
    try:
        wait_for(lambda: not _is_held(folder, call.command))
        with _state(folder) as state:
            address = _carry_out(state, call)
    finally:
        if is_held:
            with _state(folder) as later:
                later["in_flight"] -= 1
    if address and state["hook"]:
        subprocess.run([*state["hook"], address, *words], check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
