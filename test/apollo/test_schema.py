"""Our trimmed schema against Apollo's own."""

import pytest
from apollo_modules.modules.common_msgs.config_msgs import vehicle_config_pb2  # noqa: F401
from apollo_modules.modules.common_msgs.prediction_msgs import prediction_obstacle_pb2  # noqa: F401
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.wrappers_pb2 import BytesValue

from apollo import builders
from apollo_bridge import RecordReader
from apollo_bridge.schema import (
    canbus_pb,
    clock_pb,
    common_pb,
    hdmap_pb,
    localization_pb,
    perception_pb,
    planning_internal_pb,
    planning_pb,
    prediction_pb,
    record_pb,
    routing_pb,
    vehicle_pb,
)
from apollo_bridge.schema.channels import BRIDGED_TYPES, CLOCK, MESSAGE_TYPES
from apollo_bridge.schema.decoding import decode, decode_text

MODULES = [common_pb, hdmap_pb, routing_pb, perception_pb, planning_internal_pb, planning_pb]
MODULES += [localization_pb, canbus_pb, prediction_pb, vehicle_pb]


def wire_facts(field):
    is_text = field.type == FieldDescriptor.TYPE_STRING
    kind = field.message_type or field.enum_type
    return (
        field.number,
        FieldDescriptor.TYPE_BYTES if is_text else field.type,
        field.label == FieldDescriptor.LABEL_REPEATED,
        kind and kind.full_name,
        field.enum_type and {value.name: value.number for value in field.enum_type.values},
        repr(field.default_value or None),
    )


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.desc().name)
def test_every_field_has_apollos_number_type_and_default(module):
    pool = descriptor_pool.DescriptorPool()
    for other in MODULES:
        pool.Add(descriptor_pb2.FileDescriptorProto.FromString(other.desc().proto.to_binary()))
    ours = list(pool.FindFileByName(module.desc().name).message_types_by_name.values())
    assert ours
    while ours:
        message = ours.pop()
        ours += message.nested_types
        apollos = descriptor_pool.Default().FindMessageTypeByName(message.full_name)
        for field in message.fields:
            assert wire_facts(field) == wire_facts(apollos.fields_by_name[field.name]), field.name


def test_the_clock_is_cybers_as_a_real_record_describes_it(apollo_data):
    """apollo-modules has no messages of Cyber's own."""
    reader = RecordReader(apollo_data / "runs/left_turn_lockstep/av1.record.00000")
    next(reader.messages(CLOCK))
    channel, ours = reader.channels[CLOCK], clock_pb.desc().proto.to_binary()
    assert channel.message_type == BRIDGED_TYPES[CLOCK].desc().type_name

    def fields(file):
        (clock,) = descriptor_pb2.FileDescriptorProto.FromString(file).message_type
        return [(field.name, field.number, field.type) for field in clock.field]

    # The first field of its ProtoDesc is the file.
    assert fields(ours) == fields(BytesValue.FromString(channel.descriptor).value)


def test_channels_carry_apollos_types():
    for message_type, channel in builders.CHANNELS.items():
        assert MESSAGE_TYPES[channel].desc().type_name == message_type.DESCRIPTOR.full_name


def test_record_schema_loses_no_field_of_a_real_header_or_index(apollo_data):
    content = (apollo_data / "records/doppeltest_borregas_160.record.00000").read_bytes()
    raw_header = content[16 : 16 + int.from_bytes(content[8:16], "little")]
    header = decode(record_pb.Header, raw_header)
    raw_index = content[header.index_position + 16 :]
    assert (header.message_number, header.chunk_number, header.size) == (1059, 2, len(content))
    assert header.to_binary() == raw_header
    assert decode(record_pb.Index, raw_index).to_binary() == raw_index


def test_bad_utf8_in_free_text_does_not_lose_the_message():
    header = decode(common_pb.Header, b"\x12\x02\xff\xfe\x18\x07")
    assert header.sequence_num == 7


def test_text_may_have_a_byte_order_mark_and_negative_nan():
    point = decode_text(common_pb.Point3D, b"\xef\xbb\xbfx: 1\r\nz: -nan\r\nunheard_of: 3")
    assert (point.x, str(point.z)) == (1, "nan")
