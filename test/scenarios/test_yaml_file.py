from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evita_ros.core.agents.pedestrian import Pedestrian
from evita_ros.core.scenario import Scenario
from evita_ros.core.signals import LightTiming
from evita_ros.errors import InputError
from evita_ros.scenarios.yaml_file import read_yaml_scenario, yaml_files
from maps.samples import REAR_END, written
from support import make_task
from towns import APOLLO_TOWN

TASKS = st.builds(
    make_task,
    lane=st.sampled_from([1, 2, 13]),
    s=st.floats(0, 80),
    speed=st.floats(0, 50),
    goal=st.tuples(st.just(22), st.floats(0, 90)),
    offset=st.floats(-1, 1),
    heading_offset=st.floats(-1, 1),
) | st.builds(make_task, speed=st.just(0), goal=st.just((22, 9)), start_step=st.integers(0, 999))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return read_yaml_scenario(written(tmp_path_factory.mktemp("yaml") / "a.yaml", REAR_END))


def test_a_hand_written_file_is_read(sample):
    assert sample.scenario.avs == {
        7: make_task(2, 10, 25, goal=(22, 90)),
        3: make_task(2, 18, 0, goal=(22, 90), offset=0.25),
    }


@pytest.mark.slow
@given(
    tasks=st.dictionaries(st.integers(1, 999), TASKS, min_size=1, max_size=4),
    seed=st.integers(0, 2**63 - 1),
)
def test_a_round_trip_keeps_every_bit(sample, tmp_path_factory, tasks, seed):
    scenario, folder = Scenario.of(tasks, seed=seed), tmp_path_factory.mktemp("trip")
    for name, content in yaml_files("1", replace(sample, scenario=scenario)).items():
        (folder / name).write_bytes(content)
    again = read_yaml_scenario(folder / "1.yaml")
    assert (again.scenario, again.settings) == (scenario, sample.settings)
    assert again.map_path.parent == folder


@pytest.mark.parametrize(
    "content",
    [
        REAR_END.replace("\n", "\r\n").encode("utf-8-sig"),
        REAR_END.encode("utf-16"),
        REAR_END.replace("s: 10", "s: 010").replace("25,", '"2.5e1",').encode(),
        REAR_END.replace(REAR_END.splitlines()[1], "settings:").encode(),
    ],
    ids=["windows", "utf-16", "numbers", "no settings"],
)
def test_other_ways_to_type_it_give_the_same_scenario(sample, tmp_path, content):
    (tmp_path / "a.yaml").write_bytes(content)
    assert read_yaml_scenario(tmp_path / "a.yaml").scenario == sample.scenario


def test_a_vehicle_with_no_id_gets_a_free_one(tmp_path):
    path = written(tmp_path / "a.yaml", REAR_END.replace("id: 7, ", ""))
    assert list(read_yaml_scenario(path).scenario.avs) == [4, 3]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("id: 3", "id: 7", "two vehicles have the id 7"),
        ("lane: 2, s: 18", "lane: 5, s: 18", "vehicle 3 is on lane 5, but the map's lanes are 1, "),
        ("s: 18", "s: 180", "is at s = 180 m, but lane 2 is 90"),
        ("s: 18", "s: 18,5", r"unknown key vehicles\.2\.start\.5"),
        ("speed: 0", "speed: -1", r"vehicles\.2\.speed is '-1'"),
        ("speed: 0", "speed: 2, start_step: 9", "vehicle 3 stands until .* be 0 and not 2$"),
        ("speed: 0", "speed: 0, start_step: -1", r"vehicles\.2\.start_step is '-1'"),
        ("speed: 0", "speed: 0, start_step: 1.5", r"vehicles\.2\.start_step is '1.5'"),
        ("speed: 0", "speed: 0, speed: 1", "line 5: .*speed is given twice"),
        ("{lane: 2, s: 18}", "2", "start is '2': expected `key: value` pairs"),
        ("vehicles", "vehicle", r"did you mean vehicles\?"),
        ("map: highway", "map:\N{NO-BREAK SPACE}highway", "no-break space"),
        pytest.param(REAR_END, "\n", "the file is empty", id="empty"),
        ("map: highway", "map:", "map has no value"),
        ("map: highway", "map: hiway", "no such map file"),
        ("map: highway", "map: highway\nformat: 2\nwind: 3", "has format 2, and needs a newer"),
        ("  - {id: 3", "\t- {id: 3", "line 5: not valid YAML"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=rf"a\.yaml.*{cause}"):
        read_yaml_scenario(written(tmp_path / "a.yaml", REAR_END.replace(old, new)))


TOWN = f"""\
map: {APOLLO_TOWN}
lights: {{green_steps: 70}}
vehicles: [{{id: 4, start: {{lane: lights_south_in_1, s: 9}}, speed: 5, goal: {{lane: 2, s: 9}}}}]
pedestrians:
  - {{crosswalk: crosswalk_lights_north}}
  - {{id: 9, crosswalk: 58, start_step: 30, speed: 0.9, reversed: yes}}
"""


def test_lights_pedestrians_and_apollos_ids_are_read(tmp_path):
    assert read_yaml_scenario(written(tmp_path / "a.yaml", TOWN)).scenario == Scenario.of(
        {4: make_task(13, 9, 5, goal=(2, 9))},
        {
            101: Pedestrian(crosswalk=56, start_step=0, speed=1.4),
            9: Pedestrian(crosswalk=58, start_step=30, speed=0.9, is_reversed=True),
        },
        lights=LightTiming(green_steps=70),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOWN.replace("58", "13"), "pedestrian 9 is on crosswalk 13, but .* crosswalks are 55 "),
        (TOWN.replace("id: 9", "id: 4"), "a vehicle and another road user have the id 4"),
        (TOWN.replace("{crosswalk", "{id: 9, crosswalk"), "two road users have the id 9"),
        (TOWN.replace("0.9", "0"), r"pedestrians\.2\.speed is '0'"),
        (TOWN.replace("58", ""), r"pedestrians\.2 .* either a crosswalk or a path$"),
        (TOWN.replace("70}", "0}"), r"lights\.green_steps is '0'"),
        (REAR_END + "pedestrians: [{crosswalk: 1}]", "but the map has no crosswalks"),
        (REAR_END + "lights: {first_phase: 1}", "lights are given, but the map has none"),
    ],
    ids=["crosswalk", "id", "ids", "speed", "empty", "green", "no crosswalk", "no light"],
)
def test_a_fault_in_town_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"a\.yaml.*{cause}"):
        read_yaml_scenario(written(tmp_path / "a.yaml", text))
