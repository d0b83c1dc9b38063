import shutil
from pathlib import Path

HERE = Path(__file__).parent / "0.1.0-shoulders"


def test_a_campaign_that_drove_on_shoulders_replays_but_no_new_scenario_may(evita):
    shutil.copytree(HERE, ".", dirs_exist_ok=True)
    assert evita("replay night 1 --json").json["reproduced"]
    Path("new.yaml").write_text(
        "map: night/map.txt\nvehicles: [{start: {lane: 2, s: 9}, speed: 5, goal: {lane: 2, s: 50}}]"
    )
    evita("simulate new.yaml").assert_refused("lane 2", "of the type")
