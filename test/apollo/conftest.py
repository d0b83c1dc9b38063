from importlib.resources import files

import pytest
from commonroad.common.file_reader import CommonRoadFileReader
from lxml import etree


@pytest.fixture(scope="session")
def apollo_data(real_data):
    return real_data / "apollo"


@pytest.fixture(scope="session")
def through_xml(tmp_path_factory):
    """Writes a scene, holds the file against the XSD, and opens it with commonroad-io."""
    xsd = files("commonroad.common") / "xml_definition_files" / "XML_commonRoad_XSD.xsd"
    schema = etree.XMLSchema(etree.fromstring(xsd.read_bytes()))
    path = tmp_path_factory.mktemp("xml") / "scene.xml"

    def write_and_open(scene):
        scene.write_xml(path)
        schema.assertValid(etree.parse(path))
        return CommonRoadFileReader(str(path)).open()

    return write_and_open
