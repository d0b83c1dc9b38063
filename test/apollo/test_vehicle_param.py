import pytest
from apollo_modules.modules.common_msgs.config_msgs import vehicle_config_pb2
from google.protobuf import text_format

from apollo_bridge import ApolloDataError, VehicleShape
from apollo_bridge.instances.vehicle_param import read_vehicle_param

VAN = "vehicle_param {\n length: 6\n width: 2.2\n height: 2.5\n back_edge_to_center: 1.25\n}\n"
VAN_SHAPE = VehicleShape(length=6, width=2.2, rear_overhang=1.25)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "vehicle_param.pb.txt"


def test_a_file_of_apollos_own_schema_is_read(file):
    config = text_format.Parse(VAN, vehicle_config_pb2.VehicleConfig())
    config.vehicle_param.brand = vehicle_config_pb2.TRANSIT
    config.vehicle_param.vehicle_id.other_unique_id = "van"
    config.vehicle_param.steering_latency_param.dead_time = 0.1
    config.vehicle_param.max_deceleration = -6
    file.write_text(text_format.MessageToString(config))
    assert read_vehicle_param(file) == VAN_SHAPE


def test_a_file_saved_on_windows_with_comments_is_read(file):
    file.write_text("# our van\n" + VAN.replace("6", "6.0  # m"), "utf-8-sig", newline="\r\n")
    assert read_vehicle_param(file) == VAN_SHAPE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no `vehicle_param"),
        (VAN.replace("width", "widht"), "gives no width"),
        (VAN.replace("6", "6000"), "length is 6000, not 0 to 30 metres"),
        (VAN.replace("2.2", "2,2"), "is not a vehicle_param.pb.txt"),
        (VAN.replace("1.25", "7"), "no vehicle has the size"),
        (VAN.replace("2.2", "0"), "no vehicle has the size"),
        (VAN[:-3], "is not a vehicle_param.pb.txt"),
    ],
)
def test_a_mistake_is_named_with_its_file(file, text, message):
    file.write_text(text)
    with pytest.raises(ApolloDataError, match=f"vehicle_param.pb.txt: {message}"):
        read_vehicle_param(file)


def test_an_absent_file_is_named(file):
    with pytest.raises(ApolloDataError, match="No such file"):
        read_vehicle_param(file)
