"""What containers need of a user's Apollo checkout and map folder, checked before any starts."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

from apollo_bridge.errors import ApolloDataError

FLAG_FILE = "modules/common/data/global_flagfile.txt"  # every module reads it
LOG_FOLDER = "data/log"
MAP_TARGET = "/campaign_map"  # not under /apollo, or Docker would make that folder in the checkout

_START_SCRIPT = "docker/scripts/dev_start.sh"
_MAP_MAKERS = {
    "routing_map": "scripts/generate_routing_topo_graph.sh --map_dir=DIR",
    "sim_map": "bazel-bin/modules/map/tools/sim_map_generator --map_dir=DIR --output_dir=DIR",
}


@dataclass(frozen=True, kw_only=True)
class Checkout:
    """A built Apollo, and the map that it is to drive on.

    Attributes:
        flags: The checkout's own global flags, followed by those that choose our map.
        image_tag: The tag of the image that its dev_start.sh starts, if that can be read.
    """

    folder: Path
    map_folder: Path
    flags: bytes
    image_tag: str | None


def read_checkout(folder: Path, map_folder: Path) -> Checkout:
    try:
        folder, map_folder = folder.resolve(strict=True), map_folder.resolve(strict=True)
        if not (folder / FLAG_FILE).is_file():
            raise ApolloDataError(folder, f"is not an Apollo checkout: it has no {FLAG_FILE}")
        binaries = folder / "bazel-bin"  # a link that leads somewhere only in a container
        if not (binaries.is_symlink() or binaries.is_dir()):
            raise ApolloDataError(folder, "is not built: it has no bazel-bin")
        # Apollo makes this too. If Docker did, to mount on it, it would belong to root.
        (folder / LOG_FOLDER).mkdir(parents=True, exist_ok=True)
        ours = (
            f"\n--map_dir={MAP_TARGET}"
            f"\n--base_map_filename={_checked_base_map(map_folder).name}"
            # With debug data a plan can pass 64 kB, beyond which the bridge damages frames.
            "\n--enable_record_debug=false"
            f"\n--log_dir=/apollo/{LOG_FOLDER}\n"
        )
        flags = (folder / FLAG_FILE).read_bytes() + ours.encode()  # the last of a flag counts
        return Checkout(
            folder=folder, map_folder=map_folder, flags=flags, image_tag=_image_tag(folder)
        )
    except OSError as error:
        raise ApolloDataError(error.filename or folder, error.strerror or str(error)) from error


def _checked_base_map(folder: Path) -> Path:
    if not folder.is_dir():
        raise ApolloDataError(folder, "is not a folder; Apollo needs that of the whole map")
    base_map = _map_file(folder, "base_map")
    if base_map is None:
        raise ApolloDataError(folder, "holds no base_map.bin or base_map.txt")
    if missing := [name for name in _MAP_MAKERS if not _map_file(folder, name)]:
        commands = " and ".join(f"`{_MAP_MAKERS[name]}`" for name in missing)
        raise ApolloDataError(
            folder,
            f"holds no {' and no '.join(missing)}, which Apollo needs. Put the folder in the "
            f"checkout's modules/map/data, and run {commands} in Apollo's development container, "
            "with DIR as /apollo/modules/map/data/NAME",
        )
    return base_map


def _map_file(folder: Path, stem: str) -> Path | None:
    for file in (folder / f"{stem}.bin", folder / f"{stem}.txt"):
        if file.is_symlink() and len(file.readlink().parts) > 1:
            raise ApolloDataError(file, "is a link that no container can follow: copy the file")
        if file.is_file():
            return file
    return None


def _image_tag(folder: Path) -> str | None:
    if not (script := folder / _START_SCRIPT).is_file():
        return None
    assignment = rf"^VERSION_{platform.machine().upper()}=[\"']?([\w.-]+)"
    tags = re.findall(assignment, script.read_text("utf-8", errors="replace"), re.MULTILINE)
    return tags[-1] if tags else None
