import pytest

from evita_ros.errors import InputError
from evita_ros.files.yaml_text import read_yaml
from evita_ros.logs.sources import find_drives
from evita_ros.maps.reading import read_map
from evita_ros.run.single import read_scenario

SCENARIO = """<?xml version="1.0"?>
<OpenSCENARIO>
  <ParameterDeclarations><ParameterDeclaration name="Map" value="Town04"/></ParameterDeclarations>
  <RoadNetwork><LogicFile filepath="{}"/></RoadNetwork>
</OpenSCENARIO>
"""


@pytest.mark.parametrize("name", ["a.xosc", "a.xml"])
@pytest.mark.parametrize(
    "read", [read_map, read_scenario, read_yaml, lambda path: find_drives([path], merge=False)]
)
def test_it_is_told_that_it_is_not_imported_and_where_its_map_is(tmp_path, name, read):
    (tmp_path / name).write_text(SCENARIO.format("roads.xodr"))
    (tmp_path / "roads.xodr").touch()
    with pytest.raises(InputError, match=f"not imported.* {tmp_path}/roads.xodr"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "told"), [(SCENARIO.format("$Map"), "not imported.* Town04"), ("<Op", "not imported$")]
)
def test_a_parameter_is_resolved_and_a_broken_file_is_still_known(tmp_path, text, told):
    (tmp_path / "a.xosc").write_text(text)
    with pytest.raises(InputError, match=told):
        read_map(tmp_path / "a.xosc")
