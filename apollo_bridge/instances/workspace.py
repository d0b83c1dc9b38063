"""The temporary folder of a fleet: its map, and what each run of lockstep/run.sh leaves."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from apollo_bridge.errors import ApolloDataError
from apollo_bridge.instances.commands import split_command
from apollo_bridge.instances.presets import Preset

LOCKSTEP_FOLDER = Path(__file__).with_name("lockstep")


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def map_folder(self) -> Path:
        return self.folder / "map"

    def fill(self, map_files: Mapping[str, bytes]) -> None:
        shutil.copytree(LOCKSTEP_FOLDER, self.folder / LOCKSTEP_FOLDER.name)
        self.map_folder.mkdir()
        for name, content in map_files.items():
            (self.map_folder / name).write_bytes(content)

    def fresh_run(self, instance: str) -> Path:
        run = self.folder / instance
        shutil.rmtree(run, ignore_errors=True)
        run.mkdir()
        return run

    def command(self, preset: Preset) -> list[str]:
        words = ["bash", str(self.folder / LOCKSTEP_FOLDER.name / "run.sh"), str(self.map_folder)]
        for name, command in preset.modules.items():
            words += [name, *split_command(command, ()), "::"]
        return words[:-1]

    def variables(self, preset: Preset, run: Path) -> dict[str, str]:
        return {
            "EVITA_ENVIRONMENT": preset.environment,
            "EVITA_RUN": str(run),
            "EVITA_CACHE": str(self.folder / "cache"),
        }


def built_checkout(folder: Path) -> Path:
    """Its real path. Raises ApolloDataError."""
    if not folder.is_dir():
        raise ApolloDataError(folder, "no such folder")
    if not (folder / "cyber").is_dir():
        raise ApolloDataError(folder, "is not an Apollo checkout: it has no folder cyber")
    binaries = folder / "bazel-bin"  # a link that may lead somewhere only in a container
    if not (binaries.is_symlink() or binaries.is_dir()):
        raise ApolloDataError(folder, "is not built: it has no bazel-bin")
    return folder.resolve()
