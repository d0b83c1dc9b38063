"""Containers, against a stand-in for Docker."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from apollo_bridge import ApolloDataError
from apollo_bridge.instances import docker as docker_module
from apollo_bridge.instances.containers import containers
from apollo_bridge.instances.contract import Address, InstanceError, StartPose
from apollo_bridge.instances.presets import load_preset
from docker_stand_in import IMAGE_TAG, DockerStandIn, make_checkout, make_map_folder, wait_for

POSE = StartPose(587000.25, 4141000.5, -1.5)
FLAGS = "modules/common/data/global_flagfile.txt"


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
def map_folder(tmp_path):
    return make_map_folder(tmp_path / "map")


@pytest.fixture
def fleet(docker, checkout, map_folder):
    made = []

    def make(count=1, checkout=checkout, map_folder=map_folder, **changes):
        preset = load_preset("8").model_copy(update={"gpu": False} | changes)
        made.extend(containers(preset, checkout, count, map_folder))
        return made[-count:]

    yield make
    docker.set(held=[], failures={})
    for instance in made:
        instance.close()


@pytest.fixture
def instance(fleet):
    (one,) = fleet()
    one.start()
    return one


def test_a_container_is_reused_with_fresh_modules_at_the_new_pose(docker, instance):
    instance.reset(StartPose(1, 2, 3))
    docker.set(addresses=["127.0.0.77"])
    assert instance.reset(POSE) == Address("127.0.0.77", 9090)

    running = docker["containers"][instance.name]["running"]
    assert len(running) == len(load_preset("8").modules)
    assert running[3][-4:] == [
        "/apollo/bazel-bin/modules/sim_control_standalone/main",
        *("587000.250000000", "4141000.500000000", "-1.500000000"),
    ]
    assert len(docker.calls("create")) == 1


def test_containers_start_side_by_side(docker, fleet):
    instances = fleet(3)
    docker.set(held=["create"])
    with ThreadPoolExecutor(3) as pool:
        addresses = pool.map(lambda each: each.start() or each.reset(POSE), instances)
        wait_for(lambda: docker["in_flight"] == 3)
        docker.set(held=[])
    assert [address.host for address in addresses] == ["127.0.0.2", "127.0.0.3", "127.0.0.4"]


def test_a_container_is_labelled_and_kept_apart_from_the_host(docker, instance):
    container = docker["containers"][instance.name]
    assert container["label"] == [f"evita.apollo={os.getpid()}"]
    assert (container["network"], container["ipc"]) == (["bridge"], ["private"])
    assert container["user"] == [f"{os.getuid()}:{os.getgid()}"]
    assert container["tmpfs"][0].startswith(f"/apollo/data/log:uid={os.getuid()},")
    assert not {"-p", "-P", "--publish", "--privileged", "--pid"} & {*docker.calls("create")[0]}


def test_only_our_own_containers_are_touched(docker, fleet):
    docker.set_container("apollo_dev_someone", Status="running")
    (ours,), (another_campaigns,) = fleet(), fleet()
    another_campaigns.start()
    earlier = len(docker.calls())
    for step in (ours.start, ours.start, ours.close, ours.close):
        step()
    assert set(docker["containers"]) == {"apollo_dev_someone", another_campaigns.name}
    assert all(ours.name in call for call in docker.calls()[earlier:] if call[0] != "images")
    assert len(docker.calls("rm")) == 2


def test_the_map_is_chosen_without_editing_the_checkout(docker, fleet, checkout, map_folder):
    before = sorted(checkout.rglob("*")), (checkout / FLAGS).read_text()
    (instance,) = fleet()
    instance.start()
    mounts = docker["containers"][instance.name]["mounts"]
    flag_file = Path(mounts[f"/apollo/{FLAGS}"]["source"])
    flags = dict(line.split("=") for line in flag_file.read_text().splitlines())
    assert (flags["--use_sim_time"], flags["--enable_record_debug"]) == ("false", "false")
    assert mounts[flags["--map_dir"]]["source"] == str(map_folder)
    assert "readonly" in mounts[flags["--map_dir"]]

    instance.close()
    assert not flag_file.exists()
    assert (sorted(checkout.rglob("*")), (checkout / FLAGS).read_text()) == before


def test_odd_folder_names_stay_paths(docker, fleet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = '-a b:c,target=d,"e" $(f)'
    (instance,) = fleet(checkout=make_checkout(Path(odd)))
    instance.start()
    assert docker["containers"][instance.name]["mounts"]["/apollo"]["source"] == f"{tmp_path}/{odd}"


def in_this_machines_bash(words, log_folder):
    here = [word.replace("/apollo/data/log", str(log_folder)) for word in words]
    return subprocess.run(here, capture_output=True, text=True, check=True, cwd=log_folder).stdout


def test_a_modules_words_stay_text_and_its_output_reaches_the_logs(docker, fleet, tmp_path):
    environment = tmp_path / "set up; true.sh"
    environment.write_text('echo "sourced with $# arguments"; export GREETING=hello')
    modules = {
        "planning": "sh -c 'echo $GREETING >&2; exit 7'",
        "other": r"printf '<%s>' '$(touch ran)' 'a; b' * {heading}",
    }
    (instance,) = fleet(environment=str(environment), modules=modules)
    instance.start()
    instance.reset(POSE)
    for words in docker["containers"][instance.name]["running"]:
        in_this_machines_bash(words, tmp_path)
    (tmp_path / "planning.INFO").write_text("early" + "." * 10**5 + "late")

    docker.set(logs="what the container printed")
    assert instance.logs() == "what the container printed"
    logs = in_this_machines_bash(docker.calls("exec")[-1][2:], tmp_path)
    assert "<$(touch ran)><a; b><*><-1.500000000>" in logs
    assert "sourced with 0 arguments\nhello\nended with status 7" in logs
    assert logs.endswith("late")
    assert "early" not in logs
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("state", "fault"),
    [
        ({"Status": "exited", "ExitCode": 137}, "exited with status 137"),
        ({"OOMKilled": True}, "lack of memory"),
        ({"Status": "paused"}, "is paused"),
    ],
)
def test_a_dead_container_is_named_and_replaced(docker, instance, state, fault):
    assert instance.fault() is None
    docker.set_container(instance.name, **state)
    assert fault in instance.fault()
    instance.start()
    assert instance.fault() is None
    assert [len(docker.calls(command)) for command in ("create", "rm")] == [2, 1]


def test_a_container_that_someone_removed_comes_back(docker, instance):
    docker.set(containers={})
    assert (instance.fault(), instance.logs()) == ("its container has been removed", "")
    with pytest.raises(InstanceError, match=f"{instance.name}: cannot reset.*No such container"):
        instance.reset(POSE)
    instance.start()
    assert instance.reset(POSE).host == "127.0.0.2"


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"failures": {"images": "Cannot connect to the Docker daemon at"}}, "does not answer"),
        ({"failures": {"images": "permission denied while trying to connect"}}, "group `docker`"),
        ({"failures": {"start": "could not select device driver"}}, "start` .* select device"),
        ({"images": [f"notapolloauto/apollo:{IMAGE_TAG}"]}, "has no image apolloauto/apollo:"),
        (
            {"absent_paths": ["/apollo/bazel-bin/modules/sim_control_standalone/main"]},
            "cannot find all of the build .*sim_control_standalone/main",
        ),
    ],
)
def test_a_failed_start_says_why_and_leaves_nothing(docker, fleet, state, message):
    docker.set(**state)
    (instance,) = fleet()
    with pytest.raises(InstanceError, match=f"{instance.name}: .*{message}"):
        instance.start()
    instance.close()
    assert docker["containers"] == {}


def test_docker_that_is_not_installed_is_named(fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InstanceError, match="Docker is not installed"):
        fleet()[0].start()


def test_a_daemon_that_hangs_meets_the_deadline(docker, instance, monkeypatch):
    docker.set(held=["restart"])
    with monkeypatch.context() as patch:
        patch.setattr(docker_module, "DEADLINE", 0.2)
        with pytest.raises(InstanceError, match=r"`docker restart` did not end within 0\.2 s"):
            instance.reset(POSE)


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
    instance.start()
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
    instance.start()
    assert docker["containers"][instance.name]["gpus"] == gpus


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (f"apollo/{FLAGS}", "is not an Apollo checkout"),
        ("apollo/bazel-bin", "is not built"),
        ("apollo/docker/scripts/dev_start.sh", "set `image` in the preset"),
        ("map/base_map.bin", "holds no base_map"),
        ("map/routing_map.bin", "holds no routing_map.*generate_routing_topo_graph.sh"),
        ("map/sim_map.bin", "holds no sim_map.*sim_map_generator"),
    ],
)
def test_what_the_checkout_or_map_lacks_is_named(fleet, tmp_path, file, message):
    (tmp_path / file).unlink()
    with pytest.raises(ApolloDataError, match=message):
        fleet()


def test_a_map_file_that_links_out_of_its_folder_is_refused(fleet, map_folder, tmp_path):
    (map_folder / "base_map.bin").rename(tmp_path / "moved.bin")
    (map_folder / "base_map.bin").symlink_to("../moved.bin")
    with pytest.raises(ApolloDataError, match="no container can follow"):
        fleet()


def test_closing_ends_a_reset_in_another_thread_and_is_final(docker, instance):
    docker.set(held=["restart"])
    with ThreadPoolExecutor() as pool:
        reset = pool.submit(instance.reset, POSE)
        wait_for(lambda: docker["in_flight"])
        instance.close()
        assert "it is closed" in str(reset.exception(timeout=30))
    with pytest.raises(InstanceError, match="it is closed"):
        instance.start()
    assert docker["containers"] == {}


CAMPAIGN = """
import signal, sys, threading, time
from pathlib import Path
from apollo_bridge.instances.containers import containers
from apollo_bridge.instances.presets import load_preset

signal.signal(signal.SIGINT, signal.default_int_handler)
instances = containers(load_preset("7"), Path(sys.argv[1]), 2, Path(sys.argv[2]))
try:
    for instance in instances:
        threading.Thread(target=instance.start).start()
    while True:
        time.sleep(0.01)
except KeyboardInterrupt:
    print("closing", flush=True)
    for instance in instances:
        instance.close()
    print("closed", flush=True)
"""


@pytest.mark.parametrize("command", ["images", "create", "start", "exec"])
def test_ctrl_c_during_start_up_leaves_no_container(docker, checkout, map_folder, command):
    docker.set(held=[command])
    words = [sys.executable, "-c", CAMPAIGN, checkout, map_folder]
    with subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True) as campaign:
        try:
            wait_for(lambda: docker["in_flight"] == 2)
            os.killpg(campaign.pid, signal.SIGINT)  # as a terminal does
            assert campaign.stdout.readline() == b"closing\n"
            if command == "create":  # the one command that has to be waited for
                with pytest.raises(subprocess.TimeoutExpired):
                    campaign.wait(1)
                docker.set(held=[])
            assert campaign.communicate(timeout=30)[0] == b"closed\n"
        finally:
            campaign.kill()
    docker.set(held=[])
    wait_for(lambda: docker["in_flight"] == 0)
    assert docker["containers"] == {}
