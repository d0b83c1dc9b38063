"""A stand-in for a built Apollo, whose modules are tiny scripts and cyber_bridge.c."""

import contextlib
import json
import shutil
import signal
import subprocess
from pathlib import Path

from stand_in.modules import StandIn

FATAL_LINE = "F0101 00:00:00.000000    42 speed_decider.cc:88] Check failed"
_FILES = {
    "cyber/setup.bash": 'echo "sourced with $# arguments"; mkfifo "$EVITA_RUN/signal"',
    "modules/planning.dag": '# flag_file_path: "unused"\nconfig { flag_file_path: "/apollo/own" }',
    "bazel-bin/planning": f"""#!/bin/bash
printf '%s\\n' "$@" >"$EVITA_RUN/arguments"
readlink /proc/self/ns/net /proc/self/ns/ipc /proc/self/ns/pid >"$EVITA_RUN/namespaces"
echo "$CYBER_PATH" "$CYBER_IP" $LD_PRELOAD >"$EVITA_RUN/variables"
echo "planning has started"
read -r signal <"$EVITA_RUN/signal"
[ "$signal" != ABRT ] || echo "{FATAL_LINE}" >&2
kill -"$signal" $$
""",
    "bazel-bin/modules/routing/topo_creator": '#!/bin/sh\necho made >"${2#*=}/routing_map.bin"',
}


def compile_bridge(folder):
    source, program = Path(__file__).with_name("cyber_bridge.c"), folder / "cyber_bridge"
    subprocess.run(["cc", source, "-o", program], check=True)
    return program


class Checkout(StandIn):
    """The modules of all its instances are threads here. `settings` name it."""

    is_sealed = False  # that is left to preload.c

    def __init__(self, folder, cyber_bridge):
        self.folder, self.preset = folder / "apollo", folder / "preset.yaml"
        for name, text in _FILES.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o755)
        shutil.copy(cyber_bridge, self.folder / "bazel-bin")
        super().__init__(folder / "modules")
        self.modules = {
            "planning": f"/apollo/bazel-bin/planning {self.address} /apollo/modules/planning.dag",
            "bridge": f"/apollo/bazel-bin/cyber_bridge {self.address} send",
        }
        self.write_preset()
        self.settings = {"apollo_local": str(self.folder), "apollo_preset": str(self.preset)}

    def write_preset(self, **modules):
        needs = ["/apollo/bazel-bin/planning"]
        self.preset.write_text(json.dumps({"needs": needs, "modules": self.modules | modules}))

    def leftovers(self):
        """The processes and the temporary folders of its instances."""
        found = [run_of(each).parent for each in self.clients if each.frames]
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                if self.address.encode() in file.read_bytes():
                    found.append(file.parent)
        return {path for path in found if path.exists()}


def run_of(client):
    """The folder that lockstep/run.sh has for the instance of this client."""
    return Path(client.frames[0][2].decode())


def signalling(number):
    """A fault: planning ends by this signal."""

    def fault(answer):
        answer.is_due = False
        (run_of(answer.modules.client) / "signal").write_text(f"{number.name[3:]}\n")

    return fault


crash, kill = signalling(signal.SIGABRT), signalling(signal.SIGKILL)
