import shutil

import pytest

from apollo_bridge import ApolloDataError, RecordWriter, read_map, to_commonroad
from evita_ros.maps.reading import find_map


def write_record(path, **options):
    RecordWriter(path, **options).close()


def write_xml(path, **options):
    to_commonroad(read_map(find_map("town"))).write_xml(path, **options)


@pytest.mark.parametrize("write", [write_record, write_xml])
def test_another_file_is_replaced_only_on_request(tmp_path, write):
    path = shutil.copyfile(find_map("merge"), tmp_path / "mine")
    with pytest.raises(ApolloDataError, match="overwrite=True"):
        write(path)
    assert path.read_bytes() == find_map("merge").read_bytes()
    write(path, overwrite=True)
    write(path)
    assert path.read_bytes() != find_map("merge").read_bytes()


def test_apollos_own_records_are_not_taken_for_ours(real_data, tmp_path):
    records = [path for path in (real_data / "apollo").rglob("*.record*") if path.is_file()]
    assert records
    for record in records:
        with record.open("rb") as file:
            (tmp_path / "drive").write_bytes(file.read(4096))
        with pytest.raises(ApolloDataError, match="overwrite=True"):
            write_record(tmp_path / "drive")
