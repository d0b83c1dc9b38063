import re

import pytest

from apollo_bridge import ApolloDataError
from apollo_bridge.instances.contract import UPGRADE_STEP
from apollo_bridge.instances.presets import BUNDLED, load_preset, preset_path

SMALL = "environment: /setup.bash\nmodules:\n  bridge: cyber_bridge\n"


@pytest.mark.parametrize(
    "old",
    [
        SMALL + "placement: pose",
        SMALL + "echo_routing_header: true",
        SMALL + "  sim_control: main",
        SMALL + "  mover: main {x} {y} {heading}",
    ],
)
def test_a_preset_for_a_sim_control_names_the_upgrade_step(tmp_path, old):
    (tmp_path / "p.yaml").write_text(old)
    with pytest.raises(ApolloDataError, match=f"p.yaml: .*{re.escape(UPGRADE_STEP)}"):
        load_preset(tmp_path / "p.yaml")


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_preset_needs_every_program_that_it_runs(name):
    preset = load_preset(name)
    programs = {command.split()[0] for command in preset.modules.values()}
    assert programs - set(preset.needs) == {"mainboard"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_copy_saved_on_windows_reads_the_same(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.yaml").write_text(preset_path("9").read_text(), encoding, newline="\r\n")
    assert load_preset("~/mine.yaml") == load_preset("9")


def test_values_may_be_typed_in_yamls_usual_ways(tmp_path):
    extra = "  other: >\n    run\n    it\ngpu: No\nimage:\nbridge_port: '09091'\nneeds: [/a]"
    (tmp_path / "p.yaml").write_text(SMALL + extra)
    preset = load_preset(tmp_path / "p.yaml")
    assert preset.modules["other"].split() == ["run", "it"]
    assert (preset.gpu, preset.image, preset.bridge_port) == (False, None, 9091)
    assert preset.needs == ("/a",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a", "expected lines of the form"),
        ("gpu: no", "modules is missing"),
        (SMALL + "imgae: a", r"unknown key 'imgae' \(did you mean image\?\)"),
        (SMALL + "  bridge: again", "line 4: bridge is given twice"),
        (SMALL + "\tgpu: no", "line 4: not valid YAML"),
        (SMALL.replace(": /", ":\N{NO-BREAK SPACE}/"), "has a no-break space"),
        (SMALL + "image: --privileged", "image is '--privileged': not a valid name"),
        (SMALL + "needs: [/a, -b]", "needs.2 is '-b': expected an absolute path"),
        (SMALL + "needs: /a", "needs is '/a': expected a list"),
        (SMALL + "  ../a: b", r"modules\.\.\./a .* not a valid name"),
        (SMALL + "  a: b {z}", "modules.a .* has {z}"),
        (SMALL + "  a: b &", "modules.a .* no shell runs it"),
        (SMALL + "  a:", "modules.a is empty"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ApolloDataError, match=f"p.yaml: .*{message}"):
        load_preset(tmp_path / "p.yaml")


def test_an_unknown_name_gets_the_known_ones():
    with pytest.raises(ApolloDataError, match=r"^6: .* 7, 8, 9, 10$"):
        load_preset("6")
