"""Addresses, and instances that someone else has started."""

import json
import os
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apollo_bridge.instances import attached
from apollo_bridge.instances.attached import AttachedInstance
from apollo_bridge.instances.contract import Address, InstanceError
from docker_stand_in import wait_for

ADDRESS = Address("127.0.0.2", 9091)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "address"),
    [("127.0.0.2:9091", "127.0.0.2:9091"), (" apollo_1.lan ", "apollo_1.lan:9090")],
)
def test_an_address_is_read_and_printed(text, address):
    assert str(Address.parse(text)) == address


@pytest.mark.parametrize(
    "text", ["", ":9090", "9090", "a:", "a:0", "a:65536", "a:b", "-v:1", "tcp://a:1", "::1", "a b"]
)
def test_a_bad_address_is_quoted(text):
    with pytest.raises(ValueError, match=f"^{text!r} "):
        Address.parse(text)


def test_a_bare_address_never_has_fresh_modules():
    endpoint = AttachedInstance(ADDRESS, None).restart()
    assert (endpoint.is_fresh, endpoint.address) == (False, ADDRESS)


def test_placeholders_are_filled_into_words_that_no_shell_reads():
    code = "import json, sys; json.dump(sys.argv[1:], open('words', 'w'))"
    arguments = "{host}:{port} '{port} {port}' '$(touch ran);' {{end}} ${HOME} *"
    command = f"{shlex.join([sys.executable, '-c', code])} {arguments}"
    instance = AttachedInstance(Address("a b'", 1), command)
    assert instance.restart().is_fresh
    assert json.loads(Path("words").read_text()) == [
        *("a b':1", "1 1"),
        *("$(touch ran);", "{{end}}", "${HOME}", "*"),
    ]


@pytest.mark.parametrize("command", ["~/reset", "./reset"])
def test_the_program_may_be_in_the_home_or_current_folder(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("reset").write_text("#!/bin/sh\ntouch ran")
    Path("reset").chmod(0o755)
    AttachedInstance(ADDRESS, command).restart()
    assert Path("ran").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (" ", "is empty"),
        ("reset 'a", "no closing quotation"),
        ("stop && start", "has &&, but no shell runs it"),
        ("reset {port}; sleep 1", "has ;, but"),
        ("reset 'a;' \"b|\" \\& >/dev/null", "has >, but"),
        ("reset {hots}", "has {hots}, but the placeholders are {host} {port}"),
        ("reset {port} {x} {y} {heading}", "for a sim control. Apollo now runs in lock-step"),
        ("reset\N{NO-BREAK SPACE}now", "invisible character"),
    ],
)
def test_a_malformed_command_is_refused_at_once(command, message):
    with pytest.raises(ValueError, match=message):
        AttachedInstance(ADDRESS, command)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./absent", r"cannot run \./absent: No such file"),
        ("sh -c 'seq 99999; exit 3'", r"(?s)status 3: .{1,2000}\n99999$"),
    ],
)
def test_a_failed_reset_names_the_instance_and_the_cause(command, message):
    with pytest.raises(InstanceError, match=message) as failure:
        AttachedInstance(ADDRESS, command).restart()
    assert str(failure.value).startswith("127.0.0.2:9091: the reset command failed")


def background_process():
    return int(wait_for(lambda: Path("pid").exists() and Path("pid").read_text()))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_a_reset_may_leave_modules_running():
    instance = AttachedInstance(ADDRESS, "sh -c 'sleep 600 & echo $! >pid'")
    instance.restart()
    instance.close()
    assert is_running(background_process())
    os.kill(background_process(), signal.SIGKILL)


def test_a_reset_that_hangs_meets_the_deadline(monkeypatch):
    monkeypatch.setattr(attached, "RESET_DEADLINE", 0.1)
    with pytest.raises(InstanceError, match=r"did not end within 0\.1 s"):
        AttachedInstance(ADDRESS, "sleep 600").restart()


def test_closing_ends_a_running_reset_with_its_children():
    instance = AttachedInstance(ADDRESS, "sh -c 'sleep 600 & echo $! >pid; wait'")
    with ThreadPoolExecutor() as pool:
        reset = pool.submit(instance.restart)
        child = background_process()
        instance.close()
        assert "it is closed" in str(reset.exception(timeout=30))
    wait_for(lambda: not is_running(child))
