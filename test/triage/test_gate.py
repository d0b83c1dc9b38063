import threading
from pathlib import Path

import pytest
from lxml import etree, html

from evita_ros import Settings, Summary, run_campaign
from evita_ros.analysis.monitor import NEEDS
from evita_ros.maps.reading import find_map
from triage.commanding import CHASE, REAR_END, stored

CAMPAIGN = "campaign merge --config blind.yaml --workers 1 --set explain_time=0"
JUDGED = "every scenario was judged"


def results(file):
    cases = etree.parse(file).xpath("//testcase[not(contains(@classname, '.causes'))]")
    return {case.get("name"): case[0].tag for case in cases}


def test_groups_hold_every_finding_once_with_the_simplest_first(evita):
    summary = evita(f"{CAMPAIGN} --set min_vehicles=5 --scenarios 8 --out night --json").json
    groups, findings = (evita(f"{what} night --json").json for what in ("groups", "findings"))
    assert len(groups) == summary["total_groups"] < len(findings)
    assert sorted(
        (group["signature"], member["scenario"], member["step"])
        for group in groups
        for member in group["members"]
    ) == sorted((found["signature"], found["scenario"], found["step"]) for found in findings)
    for group in groups:
        assert group["vehicle_count"] == min(member["vehicle_count"] for member in group["members"])
    marks = [group["later_impact"] for group in groups]
    assert marks == sorted(marks)
    assert any(marks)


def test_a_campaign_fails_only_on_groups_that_its_baselines_lack(evita):
    assert evita(f"{CAMPAIGN} --out first --fail-on new").status == 1
    assert evita(f"{CAMPAIGN} --out same --baseline first --fail-on new").status == 0
    assert evita("groups same --baseline first --fail-on any").status == 1

    dropped, *kept = evita("groups first --as-baseline").out.splitlines()
    Path("accepted.txt").write_text("\n".join(kept))
    gate = "--baseline accepted.txt --fail-on new"
    answer = evita(f"{CAMPAIGN} --out next {gate} --junit next.xml --json")
    assert answer.status == 1
    assert answer._replace(status=0).json["total_groups"] == len(kept) + 1
    assert f"New groups: 1 of {len(kept) + 1}.\n  {dropped}" in answer.err
    assert results("next.xml") == {
        dropped: "failure",
        **dict.fromkeys(kept, "skipped"),
        JUDGED: "system-out",
    }
    assert evita(f"groups next {gate} --baseline first").status == 0
    assert evita("groups next --baseline accepted.txt").status == 0


def test_errors_are_no_failures_and_do_not_pass_the_gate(evita):
    answer = evita(f"{CAMPAIGN} --planner broken --out night --fail-on new --junit j.xml")
    assert (answer.status, results("j.xml")) == (3, {"every scenario was judged": "error"})
    assert evita("groups night --fail-on new").status == 3


def test_a_campaign_that_was_stopped_does_not_pass_the_gate(evita):
    stop = threading.Event()
    settings = Settings(planner="careful", scenarios=50, max_vehicles=2, max_steps=5)
    run_campaign("merge", settings, "night", workers=1, stop=stop, on_progress=lambda _: stop.set())
    answer = evita("groups night --fail-on any --junit j.xml")
    assert (answer.status, results("j.xml")) == (3, {"every scenario was judged": "error"})
    assert Path("night/report.html").is_file()


def test_a_log_with_nothing_to_judge_does_not_pass_the_gate(evita, real_data):
    record = real_data / "apollo/records/doppeltest_borregas_160.record.00000"
    evita(f"analyze {record} --out logs")
    assert evita("groups logs --fail-on any --junit j.xml").status == 3
    assert results("j.xml") == {"every scenario was judged": "error"}


def test_a_fault_in_the_report_does_not_cost_the_verdict(evita, monkeypatch, caplog):
    monkeypatch.setattr("evita_ros.api.write_report", lambda *_, **__: 1 / 0)
    answer = evita(f"{CAMPAIGN} --scenarios 1 --out night --junit j.xml --json")
    assert answer.json["executed_scenarios"] == 1
    assert "No report was written: ZeroDivisionError" in caplog.text
    assert results("j.xml")


def test_later_reports_remember_the_baseline(evita, monkeypatch):
    Path("accepted.txt").write_text(REAR_END)
    evita(f"{CAMPAIGN} --scenarios 1 --out night --baseline accepted.txt")
    given = []
    monkeypatch.setattr("evita_ros.api.write_report", lambda _, known: given.append(known))
    evita("explain night 1")
    assert given == [[REAR_END]]


@pytest.mark.parametrize(
    "text",
    [
        f"{REAR_END}",
        f"\ufeff{REAR_END}\r\n",
        f"# accepted\n\n  {REAR_END}\t# until the next release\nred_light:straight\n",
    ],
)
def test_accepted_signatures_as_people_save_them(evita, text):
    stored(evita)
    Path("accepted.txt").write_bytes(text.encode())
    (group,) = evita("groups run --baseline accepted.txt --fail-on new --json").json
    assert group["is_new"] is False


def test_a_bad_baseline_is_refused_before_the_campaign(evita):
    stored(evita, CHASE[:1])
    Path("table.txt").write_text(f"{REAR_END}\n12 findings {REAR_END}\n")
    Path("wide.txt").write_text(REAR_END, encoding="utf-16")
    for baseline, words in {
        "nowhere": ["No such file"],
        "table.txt": ["line 2", "not a signature"],
        "wide.txt": ["UTF-8"],
        "run": ["of another road: its map highway.xml"],
        ".": ["not a campaign folder"],
    }.items():
        evita(f"{CAMPAIGN} --out night --baseline {baseline}").assert_refused(*words)
    assert not Path("night").exists()


def headline(folder):
    page = html.parse(f"{folder}/report.html")
    return page.find(".//h1").getparent().get("class")


@pytest.mark.parametrize("planner", ["idler", "crawler", "raising"])
def test_a_planner_that_does_not_drive_passes_no_gate_whatever_its_baseline(evita, planner):
    line = f"campaign highway --planner {planner} --scenarios 3 --workers 1 --set explain_time=0"
    assert evita(f"{line} --out night --fail-on any").status == 1
    answer = evita("groups night --baseline night --fail-on new --junit j.xml")
    assert (answer.status, results("j.xml")[JUDGED]) == (3, "error")


def test_a_planner_that_always_crashes_cannot_be_accepted(evita):
    evita(f"{CAMPAIGN} --planner raising --out night")
    waivers = [f"not_judged:{name}" for name in (*NEEDS, "errors", "arrivals")]
    Path("accepted.txt").write_text("\n".join(waivers))
    assert evita("groups night --baseline night --baseline accepted.txt --fail-on new").status == 3


def test_what_a_log_lacks_passes_gate_junit_and_report_only_once_it_is_accepted(evita):
    bag = Path(__file__).parents[1] / "bags/odometry_only"
    remap = "--remap /localization/kinematic_state:=/av1/odometry"
    summary = evita(f"analyze {bag} {remap} --out logs --json").json
    assert (summary["total_collisions"], summary["total_findings"]) == (None, 0)
    answer = evita("groups logs --fail-on any --junit j.xml")
    assert (answer.status, results("j.xml")) == (3, {JUDGED: "error"})
    assert headline("logs") == "verdict doubtful"

    waivers = [word for word in answer.err.splitlines()[-1].split() if "not_judged:" in word]
    assert "not_judged:collision" in waivers
    gate = "groups logs --fail-on any --baseline accepted.txt --junit j.xml"
    Path("accepted.txt").write_text("\n".join(waivers[1:]))
    assert evita(gate).status == 3
    Path("accepted.txt").write_text("\n".join(waivers))
    assert (evita(gate).status, results("j.xml")) == (0, {JUDGED: "skipped"})
    evita("report logs --baseline accepted.txt")
    assert headline("logs") == "verdict passed"


def test_a_map_that_has_no_lights_leaves_nothing_unjudged(evita):
    line = "campaign highway --scenarios 1 --workers 1 --out night --fail-on any --junit j.xml"
    assert (evita(line).status, results("j.xml")) == (0, {JUDGED: "system-out"})
    assert headline("night") == "verdict passed"


def test_a_log_of_a_moment_is_not_judged(evita):
    stored(evita, CHASE[:1], max_steps=2)
    evita("export run --scenario 1 --format bag --to bag")
    answer = evita("analyze bag --out logs --json")
    assert (answer.status, answer._replace(status=0).json["total_findings"]) == (3, None)
    assert evita("groups logs --fail-on any").status == 3
    assert headline("logs") == "verdict doubtful"


def test_judging_a_stopped_campaign_again_does_not_finish_it(evita):
    stop = threading.Event()
    settings = Settings(planner="careful", scenarios=50, max_vehicles=2, max_steps=20)
    run_campaign("merge", settings, "night", workers=1, stop=stop, on_progress=lambda _: stop.set())
    evita("analyze night --workers 1 --out again")
    assert evita("groups again --fail-on any").status == 3


def test_a_baselines_road_is_told_by_its_lanes_and_not_by_its_files_name(evita):
    for copy, road in {"a/map": "merge", "b/map": "weave", "c/renamed": "merge"}.items():
        Path(copy).parent.mkdir()
        Path(f"{copy}.xml").write_bytes(find_map(road).read_bytes() + b"\n" * len(copy))
    line = "--config blind.yaml --workers 1 --scenarios 1 --set explain_time=0"
    evita(f"campaign a/map.xml {line} --out first")
    evita(f"campaign b/map.xml {line} --baseline first").assert_refused("of another road")
    assert evita(f"campaign c/renamed.xml {line} --baseline first").status == 0


@pytest.mark.parametrize(
    ("failed", "waivers"), [(10, []), (11, ["not_judged:cut_short"]), (50, [None])]
)
def test_an_accepted_crash_excuses_only_one_scenario_in_ten(evita, failed, waivers):
    one = Summary.model_validate(stored(evita, CHASE[:1], max_steps=5))
    counts = {"executed_scenarios": 100, "endings": {"arrived": 200, "failed": failed}}
    summary = one.model_copy(update={**counts, "by_planner": {}})
    assert [gap.waiver for gap in summary.gaps()] == waivers
