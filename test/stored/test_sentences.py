"""What release 0.1.0 stored as sentences is read as codes."""

import json

import pytest
from pydantic import TypeAdapter

from evita_ros.core.needs import Lack, Lacks, Need
from evita_ros.results.drive import RESULTS_JSON
from evita_ros.results.notes import NoteCode, StoredNote

LACKS = TypeAdapter(Lacks)
# If one of these is reworded, `core.needs._read` must go on knowing it.
REASONS = {
    "no vehicle to judge": Lack(Need.VEHICLES),
    "no vehicle was whole and on the road": Lack(Need.DRIVING),
    "never two judged vehicles at once": Lack(Need.TWO_VEHICLES),
    "no vehicle was seen for 0.5 s on end": Lack(Need.MOTION),
    "no plans": Lack(Need.PLANS),
    "no light's colour is known": Lack(Need.LIGHT_COLOURS),
    "no map": Lack(Need.MAP),
    "the map has no lights": Lack(Need.LIGHTS),
    "the map has no stop signs": Lack(Need.STOP_SIGNS),
    "the map posts no speed limits": Lack(Need.POSTED_LIMITS),
    "the map has no lanes side by side": Lack(Need.PARALLEL_LANES),
    "the map has no junctions": Lack(Need.JUNCTIONS),
    "needs /a and /b": Lack(channels=("/a", "/b")),
}


@pytest.mark.parametrize(("sentence", "lack"), REASONS.items())
def test_a_reason_becomes_a_code_and_is_stored_as_that(sentence, lack):
    read = LACKS.validate_json(json.dumps({"speeding": sentence}))
    assert read == {"speeding": lack}
    stored = LACKS.dump_json(read)
    assert sentence.encode() not in stored
    assert LACKS.validate_json(stored) == read


def test_a_drive_has_its_notes_as_fields_and_its_lost_parts_counted():
    jump = {"reason": "pose_jump", "vehicle": 1, "first_step": 1, "last_step": 2}
    stored = {
        "log_format": "cyber",
        "files": [["a.record"]],
        "outcome": {},
        "left_out": [jump, jump, jump | {"reason": "no_pose"}],
        "notes": ["a.record: empty channels: /a"],
        "warnings": ["a part is lost", "its poses jump"],
    }
    (drive,) = RESULTS_JSON.validate_json(json.dumps([stored]))
    assert (drive.unread_parts, drive.notes) == (
        1,
        (NoteCode.IN_FILE(file="a.record", text="empty channels: /a"),),
    )


@pytest.mark.parametrize(
    ("stored", "note"),
    [
        ("A sentence.", NoteCode.RELAYED(text="A sentence.")),
        ({"file": "a: b", "text": "is cut"}, NoteCode.IN_FILE(file="a: b", text="is cut")),
        ({"code": "EDITED", "fields": {"file": "a.py"}}, NoteCode.EDITED(file="a.py")),
    ],
)
def test_the_notes_of_each_format_are_read(stored, note):
    assert TypeAdapter(StoredNote).validate_json(json.dumps(stored)) == note
