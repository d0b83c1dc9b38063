import json
import runpy
import shutil

import pytest
import yaml

from evita_ros import Settings, Summary
from evita_ros.metamorphic import results
from evita_ros.results.log_summary import LogSummary
from evita_ros.share import share_folder

SCRIPTS = share_folder() / "scripts"
STORED = share_folder() / "test/stored/0.1.0"
REFERENCE = (share_folder() / "docs/reference.md").read_text(encoding="utf-8")
KEYS = {
    title: {key for keys in section["keys"] for key in keys.split(", ")}
    for title, section in yaml.safe_load((SCRIPTS / "json_keys.yaml").read_bytes()).items()
}


def test_the_reference_is_current():
    generated = runpy.run_path(str(SCRIPTS / "reference.py"))["reference"]()
    assert generated == REFERENCE, "run .venv/bin/python scripts/reference.py"


@pytest.mark.parametrize("model", [Settings, Summary, LogSummary])
def test_every_field_has_a_row(model):
    shown = [name for name, field in model.model_fields.items() if not field.exclude]
    assert [name for name in shown if f"\n| `{name}` |" not in REFERENCE] == []


def first(printed):
    return printed[0] if isinstance(printed, list) else printed


def test_the_json_keys_of_a_campaigns_commands(evita, night):
    failing = night["simplest_failing_scenario"]
    shutil.copytree(STORED / "campaign", "stored")
    lines = {
        "A finding": "findings night",
        "An interaction": "interactions stored",
        "A group": "groups night",
        "An explanation": f"explain night {failing}",
        "A replay": f"replay night {failing}",
        "A shrunk scenario": f"shrink night {failing} --workers 1",
        "A cause": "causes night --workers 1",
    }
    printed = {title: set(first(evita(f"{line} --json").json)) for title, line in lines.items()}
    printed["A check"] = set(json.loads(evita("check night --workers 1 --json").out))
    printed["A diff"] = set(evita(f"diff night {failing} --workers 1 --json").json)
    printed["A coverage"] = set(evita("coverage night --json").json)
    assert printed == {title: KEYS[title] for title in printed}


@pytest.mark.parametrize(
    ("title", "line"),
    [
        ("A map", "map merge"),
        ("A conversion", "convert town --to town.xml"),
        ("A diagnosis", "doctor"),
        ("A comparison", "compare merge --scenarios 1 --repetitions 1 --workers 1 --out study"),
    ],
)
def test_the_json_keys_of_a_command(evita, title, line):
    assert set(first(evita(f"{line} --json").json)) == KEYS[title]


def test_the_json_keys_of_logs(evita):
    summary = evita(f"analyze {STORED / 'bag'} --workers 1 --json").json
    assert set(summary["drives"][0]) == KEYS["A drive"]
    assert set(summary["findings"][0]) == KEYS["A finding"] | KEYS["A finding in a log"]


def test_the_json_keys_of_a_metamorphic_run():
    assert set(results.Summary.model_fields) == KEYS["A metamorphic run"]
