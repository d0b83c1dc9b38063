"""The way to a stand-in's controls. As a script it resets one: control.py PORT [X Y HEADING]"""

import json
import socket
import sys


def control_address(port):
    """An abstract Unix socket: it needs no file, and stays inside the network namespace."""
    return f"\0apollo-stand-in-{port}"


def ask(port, command, **arguments):
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(60)
        link.connect(control_address(port))
        link.sendall(json.dumps([command, arguments]).encode() + b"\n")
        with link.makefile("rb") as stream:
            line = stream.readline()
    if not line:
        raise ConnectionError(f"the stand-in on port {port} ended without an answer")
    answer = json.loads(line)
    if "error" in answer:
        raise ValueError(answer["error"])
    return answer["result"]


def main(arguments):
    if len(arguments) not in (1, 4):
        return "usage: control.py PORT [X Y HEADING]"
    try:
        start = [float(number) for number in arguments[1:]]
        ask(int(arguments[0].rpartition(":")[2]), "reset", start=start or None)
    except (OSError, ValueError) as error:
        return f"no stand-in was reset at {arguments[0]}: {error}"
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
