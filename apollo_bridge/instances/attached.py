"""An Apollo that someone else has started."""

import os

from apollo_bridge.instances.commands import CommandError, Commands, filled, split_command
from apollo_bridge.instances.contract import Address, Endpoint, InstanceError

RESET_DEADLINE = 120.0  # seconds


def split_reset_command(text: str) -> tuple[str, ...]:
    return split_command(text, Address._fields)


class AttachedInstance:
    """A bridge at a fixed address. Nothing but `reset_command` ever starts or stops it.

    Raises:
        ValueError: `reset_command` is malformed.
    """

    def __init__(self, address: Address, reset_command: str | None) -> None:
        self.name = str(address)
        self._address = address
        self._commands = Commands()
        self._reset: list[str] = []
        if reset_command is not None:
            program, *arguments = split_reset_command(reset_command)
            self._reset = [os.path.expanduser(program), *arguments]  # noqa: PTH111 (Path drops ./)

    def restart(self) -> Endpoint:
        if self._reset:
            words = filled(self._reset, host=self._address.host, port=str(self._address.port))
            try:
                self._commands.run(words, RESET_DEADLINE)
            except CommandError as error:
                raise InstanceError(self.name, f"the reset command failed: {error}") from error
        return Endpoint(self.name, self._address, is_fresh=bool(self._reset))

    def close(self) -> None:
        self._commands.close()
