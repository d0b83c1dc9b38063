import csv
import io
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evita_ros.core.outcome import Finding, Outcome
from evita_ros.core.trace import Drive
from evita_ros.export.csv_tables import findings_table, interactions_table, states_table
from evita_ros.export.formats import export


def rows(content):
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True))


def table_with(text):
    finding = Finding(
        kind=text, step=3, vehicles=(1,), x=-1.5, y=-1e-9, lane=-4, lane_name=text, detail=text
    )
    drive = Drive(
        vehicle=1, ending="failed", last_step=3, distance=0, clamped_steps=0, planner=text
    )
    return findings_table([(7, Outcome(findings=(finding,), drives=(drive,)))])


@pytest.mark.slow
def test_the_tables_hold_the_run(store, record, trace, tmp_path):
    (path,) = export(store, "csv", tmp_path, (), everything=False)
    states = [(frame.step, one) for frame in trace.frames for one in frame.everyone.values()]
    written = rows(path.read_bytes())
    for row, (step, state) in zip(written, states, strict=True):
        assert (row["step"], row["id"], row["kind"]) == (str(step), str(state.id), state.kind)
        for key in ("x", "y", "heading", "speed", "acceleration", "curvature", "length", "width"):
            assert float(row[key]) == pytest.approx(getattr(state, key), abs=1e-4)
    assert [written[0][key] for key in ("planner", "lane", "lane_name", "status")] == [
        *("IdmPlanner", "4", "stops_east_out_1", "driving")
    ]
    findings = rows((tmp_path / "1/findings.csv").read_bytes())
    assert [row["signature"] for row in findings] == [f.signature for f in record.outcome.findings]
    (crash,) = (row for row in findings if row["kind"] == "collision")
    assert (crash["vehicles"], crash["struck"], crash["impact_point"]) == ("5+6", "6", "FL")
    changes = [float(row["change"]) for row in rows((tmp_path / "1/interactions.csv").read_bytes())]
    assert changes
    assert changes == pytest.approx([one.change for one in record.outcome.interactions], abs=1e-4)


@given(st.text(st.sampled_from("=+-@\uff1d;,\"' \t\r\n\x00\xa0\udcffa1é")))
@example("x;=1+1")
@example('x;"@a')
def test_no_text_becomes_a_formula_whichever_sign_splits_the_line(text):
    content = table_with(text)
    (row,) = rows(content)
    assert (row.pop("x"), row.pop("y"), row.pop("lane")) == ("-1.5", "0.0", "-4")
    (line,) = content.decode().splitlines()[1:]
    for cell in [*row.values(), *line.split(";"), *line.split("\t")]:
        assert not cell.lstrip(' "\xa0').startswith(tuple("=+-@\uff1d"))


@pytest.mark.parametrize(
    ("text", "cell"), [('Straße "é", a-b; 東', 'Straße "é", a-b; 東'), ("=1+1", "'=1+1")]
)
def test_a_text_is_changed_no_more_than_it_must_be(text, cell):
    (row,) = rows(table_with(text))
    assert [row[key] for key in ("kind", "planners", "lane_name", "detail")] == [cell] * 4


def test_the_other_tables_are_as_safe(store, record, trace):
    road = replace(store.road, source_ids=dict.fromkeys(store.road.lanes, "=A1"))
    drives = tuple(replace(drive, planner="@x") for drive in trace.drives)
    row = rows(states_table(1, road, replace(trace, frames=trace.frames[:1], drives=drives)))[0]
    assert (row["lane_name"], row["planner"]) == ("'=A1", "'@x")
    one = record.outcome.interactions[0]
    outcome = Outcome(interactions=(replace(one, cause=replace(one.cause, kind="+k", id="-i")),))
    (row,) = rows(interactions_table(1, outcome))
    assert (row["cause_kind"], row["cause_id"]) == ("'+k", "'-i")
