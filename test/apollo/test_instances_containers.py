"""Containers, against a stand-in for Docker."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apollo_bridge import ApolloDataError
from apollo_bridge.instances import docker as docker_module
from apollo_bridge.instances.containers import containers
from apollo_bridge.instances.contract import Address, InstanceError
from apollo_bridge.instances.presets import load_preset
from apollo_bridge.instances.workspace import Workspace
from docker_stand_in import IMAGE_TAG, DockerStandIn, make_checkout, wait_for


@pytest.fixture
def docker(tmp_path, monkeypatch):
    stand_in = DockerStandIn(tmp_path / "bin")
    monkeypatch.setenv("PATH", stand_in.path)
    yield stand_in
    stand_in.set(held=[])


@pytest.fixture
def checkout(tmp_path):
    return make_checkout(tmp_path / "apollo")


@pytest.fixture
def workspace(tmp_path):
    (made := Workspace(tmp_path / "workspace")).fill({"base_map.bin": b""})
    return made


@pytest.fixture
def fleet(docker, checkout, workspace):
    made = []

    def make(count=1, checkout=checkout, **changes):
        preset = load_preset("8").model_copy(update={"gpu": False} | changes)
        made.extend(containers(preset, checkout, count, workspace))
        return made[-count:]

    yield make
    docker.set(held=[], failures={})
    for instance in made:
        instance.close()


@pytest.fixture
def instance(fleet):
    (one,) = fleet()
    one.restart()
    return one


def test_each_restart_is_a_new_container_with_no_old_log(docker, instance, workspace):
    (workspace.folder / instance.name / "ended").write_text("planning 134")
    docker.set(addresses=["127.0.0.77"])
    endpoint = instance.restart()
    assert (endpoint.address, endpoint.ending()) == (Address("127.0.0.77", 9090), None)
    assert [len(docker.calls(command)) for command in ("ls", "run")] == [1, 2]


def test_a_container_runs_run_sh_and_shares_only_the_checkout_and_our_folder(
    docker, instance, checkout, workspace
):
    container, ours = docker["containers"][instance.name], str(workspace.folder)
    assert container["mounts"] == {"/apollo": str(checkout), ours: ours}
    assert container["rest"][:3] == ["bash", f"{ours}/lockstep/run.sh", f"{ours}/map"]
    assert container["env"]["EVITA_RUN"] == f"{ours}/{instance.name}"
    assert container["label"] == [f"evita.apollo={os.getpid()}"]
    assert (container["network"], container["ipc"]) == (["bridge"], ["private"])
    assert container["user"] == [f"{os.getuid()}:{os.getgid()}"]
    assert not {"-p", "-P", "--publish", "--privileged", "--pid"} & {*docker.calls("run")[0]}


def test_containers_start_side_by_side(docker, fleet):
    instances = fleet(3)
    docker.set(held=["run"])
    with ThreadPoolExecutor(3) as pool:
        endpoints = pool.map(lambda each: each.restart(), instances)
        wait_for(lambda: len(docker.calls("run")) == 3)
        docker.set(held=[])
    assert [each.address.host for each in endpoints] == ["127.0.0.2", "127.0.0.3", "127.0.0.4"]


def test_only_our_own_containers_are_touched(docker, fleet):
    (ours,), (another_campaigns,) = fleet(), fleet()
    another_campaigns.restart()
    earlier = len(docker.calls())
    for step in (ours.restart, ours.restart, ours.close, ours.close):
        step()
    assert set(docker["containers"]) == {another_campaigns.name}
    assert not any(another_campaigns.name in words for words in docker.calls()[earlier:])
    assert [words[-1] for words in docker.calls("rm")] == [ours.name] * 2


def test_odd_folder_names_stay_paths(docker, fleet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = '-a b:c,target=d,"e" $(f)'
    (instance,) = fleet(checkout=make_checkout(Path(odd)))
    instance.restart()
    assert docker["containers"][instance.name]["mounts"]["/apollo"] == f"{tmp_path}/{odd}"


def test_a_container_that_someone_removed_comes_back(docker, instance):
    docker.set(containers={})
    assert instance.restart().address.host == "127.0.0.2"
    assert list(docker["containers"]) == [instance.name]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"failures": {"images": "Cannot connect to the Docker daemon at"}}, "does not answer"),
        ({"failures": {"images": "permission denied while trying to connect"}}, "group `docker`"),
        ({"failures": {"run": "could not select device driver"}}, "could not select device"),
        ({"images": [f"notapolloauto/apollo:{IMAGE_TAG}"]}, "has no image apolloauto/apollo:"),
        (
            {"absent_paths": ["/apollo/bazel-bin/cyber/mainboard"]},
            "not all of the build .*cyber/mainboard",
        ),
    ],
)
def test_a_failed_start_says_why_and_leaves_nothing(docker, fleet, state, message):
    docker.set(**state)
    (instance,) = fleet()
    with pytest.raises(InstanceError, match=f"{instance.name}: .*{message}"):
        instance.restart()
    instance.close()
    assert docker["containers"] == {}


def test_docker_that_is_not_installed_is_named(fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InstanceError, match="Docker is not installed"):
        fleet()[0].restart()


def test_a_daemon_that_hangs_meets_the_deadline(docker, instance, monkeypatch):
    docker.set(held=["rm"])
    with monkeypatch.context() as patch:
        patch.setattr(docker_module, "DEADLINE", 0.2)
        with pytest.raises(InstanceError, match=r"`docker rm`.* within 0\.2 s"):
            instance.restart()


def test_a_container_that_cannot_be_removed_is_reported(docker, instance, caplog):
    docker.set(failures={"rm": "device or resource busy"})
    instance.close()
    assert f"docker rm --force {instance.name}" in caplog.text


@pytest.mark.parametrize(
    ("image", "local"),
    [(None, f"mirror.example/apolloauto/apollo:{IMAGE_TAG}"), ("mine", "mine:latest")],
)
def test_the_image_may_be_a_mirrors_or_the_presets(docker, fleet, image, local):
    docker.set(images=[local])
    (instance,) = fleet(image=image)
    instance.restart()
    assert docker["containers"][instance.name]["subject"] == local


@pytest.mark.parametrize(
    ("gpu", "driver", "gpus"),
    [
        (None, "echo GPU 0", ["all"]),
        (None, "echo no driver; exit 9", []),
        (False, "echo GPU 0", []),
        (True, "exit 9", ["all"]),
    ],
)
def test_the_gpu_is_passed_on_where_it_works(docker, fleet, tmp_path, gpu, driver, gpus):
    for program in ("nvidia-smi", "nvidia-container-toolkit"):
        (tmp_path / "bin" / program).write_text(f"#!/bin/sh\n{driver}")
        (tmp_path / "bin" / program).chmod(0o755)
    (instance,) = fleet(gpu=gpu)
    instance.restart()
    assert docker["containers"][instance.name]["gpus"] == gpus


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("cyber", "is not an Apollo checkout"),
        ("bazel-bin", "is not built"),
        ("docker/scripts/dev_start.sh", "set `image` in the preset"),
    ],
)
def test_what_the_checkout_lacks_is_named(fleet, checkout, file, message):
    (checkout / file).rename(checkout / "moved")
    with pytest.raises(ApolloDataError, match=message):
        fleet()


@pytest.mark.parametrize("command", ["images", "ls", "inspect"])
def test_closing_ends_a_restart_in_another_thread_and_is_final(docker, fleet, command):
    (instance,) = fleet()
    docker.set(held=[command])
    with ThreadPoolExecutor() as pool:
        restart = pool.submit(instance.restart)
        wait_for(lambda: docker.calls(command))
        instance.close()
        assert "it is closed" in str(restart.exception(timeout=60))
    with pytest.raises(InstanceError, match="it is closed"):
        instance.restart()
    assert docker["containers"] == {}


CAMPAIGN = """
import sys, time
from pathlib import Path
from apollo_bridge.instances.containers import containers
from apollo_bridge.instances.presets import load_preset
from apollo_bridge.instances.workspace import Workspace

(instance,) = containers(load_preset("7"), Path(sys.argv[1]), 1, Workspace(Path(sys.argv[2])))
instance.restart()
time.sleep(600)
"""


def test_a_container_ends_with_a_campaign_that_is_killed(docker, checkout, workspace):
    with subprocess.Popen([sys.executable, "-c", CAMPAIGN, checkout, workspace.folder]) as campaign:
        try:
            wait_for(lambda: docker["containers"])
        finally:
            campaign.kill()
    wait_for(lambda: not docker["containers"])
