"""The commands that take one scenario or drive further, by their purposes."""

from pathlib import Path

from evita_ros.triage.commands import command_line


def campaign_commands(
    folder: Path, scenario: object, signature: str | None, *, is_shrunk: bool = False
) -> dict[str, str]:
    """With no `signature`, they are for the whole scenario."""
    commands = {"Drive it again": command_line("replay", folder, scenario)}
    if signature is not None:
        failure = folder, scenario, "--signature", signature
        commands["Explain it, and test it among scripted cars"] = command_line("explain", *failure)
        if not is_shrunk:
            commands["Cut it down to the fewest vehicles"] = command_line("shrink", *failure)
    return commands


def film_command(folder: Path, scenario: object, signature: str | None) -> dict[str, str]:
    which = ["--scenario", scenario, *([] if signature is None else ["--signature", signature])]
    export = command_line("export", folder, *which, "--format", "gif", "--to", "films")
    return {"Make a film of it": export}


def log_commands(
    folder: Path, drive: object, seconds: object, log: str | None = None
) -> dict[str, str]:
    """`log` tells drives of one number apart."""
    purpose, words = "Make a scenario of it", [drive, "--at", seconds, "--to", "incident"]
    if log:
        purpose, words = f"{purpose}; give --log the whole path", [*words, "--log", log]
    return {purpose: command_line("incident", folder, *words)}
