"""Runs a command with a network, shared memory and processes of its own. Linux only.

    python namespace.py FOLDER CHECKOUT BROKER COMMAND...

The checkout is at /apollo there. Nothing can reach into that network, so whoever connects to the
Unix socket with the descriptor BROKER is handed a TCP socket that was made inside it.
All ends with this process. If its input ends, its owner has died, and FOLDER is removed too.

It is started for every scenario, and so imports little.
"""

import contextlib
import ctypes
import fcntl
import os
import select
import signal
import socket
import struct
import sys
from pathlib import Path

ROOT = "/apollo"
_NEW_MOUNTS, _NEW_IPC, _NEW_USER, _NEW_PIDS, _NEW_NET = (1 << bit for bit in (17, 27, 28, 29, 30))
_BIND, _RECURSIVE, _PRIVATE = 1 << 12, 1 << 14, 1 << 18
_SET_INTERFACE_FLAGS, _ADD_ROUTE, _UP, _MULTICAST = 0x8914, 0x890B, 0x1, 0x1000
_SET_PARENT_DEATH_SIGNAL = 1
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _isolate(checkout: str) -> None:
    user, group = os.getuid(), os.getgid()
    is_elsewhere = not Path(checkout).samefile(ROOT)
    kinds = _NEW_NET | _NEW_IPC | _NEW_PIDS | (_NEW_MOUNTS if is_elsewhere else 0)
    if user == 0 and _libc.unshare(kinds) == 0:
        own_ids = {}
    else:
        _checked(_libc.unshare(kinds | _NEW_USER))
        own_ids = {
            "setgroups": "deny",
            "uid_map": f"{user} {user} 1",
            "gid_map": f"{group} {group} 1",
        }
    for name, text in own_ids.items():
        Path("/proc/self", name).write_text(text)
    if is_elsewhere:
        _checked(_libc.mount(None, b"/", None, _RECURSIVE | _PRIVATE, None))
        _checked(_libc.mount(os.fsencode(checkout), ROOT.encode(), None, _BIND | _RECURSIVE, None))
    _raise_loopback()


def _raise_loopback() -> None:
    """With a route for multicast, by which Cyber's processes find and wake each other."""
    device = ctypes.create_string_buffer(b"lo")
    none, groups, mask = (
        struct.pack("H2x4s8x", socket.AF_INET, socket.inet_aton(address))
        for address in ("0.0.0.0", "224.0.0.0", "240.0.0.0")
    )
    route = struct.pack(
        "L16s16s16sHhLPhP", 0, groups, none, mask, _UP, 0, 0, 0, 0, ctypes.addressof(device)
    )
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP | _MULTICAST))
        fcntl.ioctl(handle, _ADD_ROUTE, route.ljust(128, b"\0"))


def _start(command: list[str]) -> int:
    """As the first process there, whose end the kernel makes the end of all the others."""
    if not (child := os.fork()):
        _libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(command[0], command)
    return child


def _serve(broker: socket.socket, ended: int) -> None:
    while select.select([broker.fileno(), ended, 0], [], [])[0] == [broker.fileno()]:
        with contextlib.suppress(OSError), broker.accept()[0] as caller, socket.socket() as inside:
            socket.send_fds(caller, [b"s"], [inside.fileno()])


def main() -> None:
    folder, checkout, descriptor, *command = sys.argv[1:]
    broker = socket.socket(fileno=int(descriptor))
    broker.set_inheritable(False)
    try:
        _isolate(checkout)
    except OSError as error:
        sys.exit(
            f"this process may not make namespaces ({error.strerror}): run it in Apollo's "
            "development container, allow unprivileged user namespaces, or use containers"
        )
    signals, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    child = _start(command)
    _serve(broker, signals)
    broker.close()
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    if select.select([0], [], [], 0)[0]:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
