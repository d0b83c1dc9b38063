"""A stand-in for the `docker` program, which records its calls and runs nothing in a container.

`DockerStandIn` puts this file on the PATH as `docker`. Each call is a process of its own, so the
state is a JSON file. It knows only the commands and options that apollo_bridge uses.
"""

import argparse
import contextlib
import csv
import fcntl
import json
import os
import select
import shlex
import sys
import time
from pathlib import Path

IMAGE_TAG = "dev-for-tests"
_FLAGS_AND_OPTIONS = {
    "images": ("", "--format"),
    "run": (
        "--rm --interactive",
        "--name --label --network --ipc --shm-size --user --env --gpus --mount --entrypoint",
    ),
    "inspect": ("", "--type"),
    "rm": ("--force --volumes", ""),
}


def make_checkout(folder):
    """What can be seen of a built Apollo from the host."""
    tags = "".join(f'VERSION_{machine}="{IMAGE_TAG}"\n' for machine in ("X86_64", "AARCH64"))
    (folder / "docker/scripts").mkdir(parents=True)
    (folder / "docker/scripts/dev_start.sh").write_text(tags)
    (folder / "cyber").mkdir()
    (folder / "bazel-bin").symlink_to("/only/in/its/container")
    return folder


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


class DockerStandIn:
    """Set PATH to `self.path`. A container whose name ends in -N has `addresses[N]`.

    As lockstep/run.sh does, a container ends with its input only if it has EVITA_LIFELINE.
    """

    def __init__(self, folder, addresses=None):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.path = f"{folder}{os.pathsep}{os.environ['PATH']}"
        words = shlex.join([sys.executable, "-IS", __file__, str(folder)])
        (folder / "docker").write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (folder / "docker").chmod(0o755)
        state = {
            "addresses": addresses or [f"127.0.0.{host}" for host in range(2, 12)],
            "images": ["ubuntu:24.04", f"apolloauto/apollo:{IMAGE_TAG}"],
            "absent_paths": [],
            "failures": {},
            "held": [],
            "calls": [],
            "containers": {},
        }
        (folder / "state.json").write_text(json.dumps(state))

    def __getitem__(self, key):
        with _state(self._folder) as state:
            return state[key]

    def set(self, **values):
        """`failures` maps a command, such as "run", to the error message that it prints.

        A command in `held` waits until it is taken out. A `run` that only lists files is "ls".
        """
        with _state(self._folder) as state:
            state.update(values)

    def calls(self, command=None):
        return [words for name, words in self["calls"] if command in (None, name)]


@contextlib.contextmanager
def _state(folder):
    """Replaced whole, since a call may be killed at any moment."""
    with (folder / "docker").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        state = json.loads(text := (folder / "state.json").read_text())
        yield state
        if json.dumps(state) != text:
            (folder / "new.json").write_text(json.dumps(state))
            (folder / "new.json").replace(folder / "state.json")


def _parse(command, words):
    parser = argparse.ArgumentParser(prog=f"docker {command}", allow_abbrev=False)
    flags, options = _FLAGS_AND_OPTIONS[command]
    for flag in flags.split():
        parser.add_argument(flag, action="store_true")
    for option in options.split():
        parser.add_argument(option, action="append", default=[])
    if command != "images":
        parser.add_argument("subject")
    if command == "run":
        parser.add_argument("rest", nargs=argparse.REMAINDER)
    call = parser.parse_args(words)
    call.command = "ls" if command == "run" and call.rest[0] == "ls" else command
    return call


def _mounts(call):
    mounts = {}
    for mount in call.mount:
        fields = dict(field.partition("=")[::2] for field in next(csv.reader([mount])))
        if not fields.keys() <= {"type", "source", "target", "readonly"}:
            sys.exit(f'invalid argument "{mount}" for "--mount" flag')
        if not Path(fields["source"]).exists():
            sys.exit(f"bind source path does not exist: {fields['source']}")
        mounts[fields["target"]] = fields["source"]
    return mounts


def _run(state, call):
    if call.subject not in state["images"]:
        sys.exit(f"Unable to find image '{call.subject}' locally")
    container = vars(call) | {
        "mounts": _mounts(call),
        "env": dict(e.split("=", 1) for e in call.env),
    }
    if call.command == "ls":
        for path in set(call.rest) & set(state["absent_paths"]):
            sys.exit(f"ls: cannot access '{path}': No such file or directory")
    elif call.name[0] in state["containers"]:
        sys.exit(f'Conflict. The container name "/{call.name[0]}" is already in use')
    else:
        state["containers"][call.name[0]] = container


def _carry_out(state, call):
    if call.command in state["failures"]:
        sys.exit(state["failures"][call.command])
    if call.command == "images":
        print("\n".join(state["images"]))
    elif call.command in ("run", "ls"):
        _run(state, call)
    elif call.subject not in state["containers"]:
        sys.exit(f"Error response from daemon: No such container: {call.subject}")
    elif call.command == "inspect":
        address = state["addresses"][int(call.subject.rpartition("-")[2])]
        print(json.dumps([{"NetworkSettings": {"Networks": {"bridge": {"IPAddress": address}}}}]))
    elif call.force:
        del state["containers"][call.subject]
    else:
        sys.exit("Error response from daemon: cannot remove container: container is running")


def _stay(folder, name):
    while True:
        has_no_input = select.select([0], [], [], 0.2)[0]
        with _state(folder) as state:
            if not (container := state["containers"].get(name)):
                return
            if has_no_input:
                has_lifeline = container["interactive"] and container["env"].get("EVITA_LIFELINE")
                if has_lifeline and container["rm"]:
                    del state["containers"][name]
                return


def main(folder, command, *words):
    call = _parse(command, words)
    with _state(folder) as state:
        state["calls"].append([call.command, words])

    def is_free():
        with _state(folder) as state:
            return call.command not in state["held"]

    wait_for(is_free)
    with _state(folder) as state:
        _carry_out(state, call)
    if call.command == "run":
        _stay(folder, call.name[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
