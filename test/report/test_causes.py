"""The report leads with causes, and claims no more of an interaction than is known."""

from dataclasses import replace

import pytest

from evita_ros.core.plan import Decision, Plan
from evita_ros.report.clip import clip_data
from evita_ros.results.store import open_store
from evita_ros.triage.causes.listing import DIAGNOSES_JSON, DIAGNOSES_KEY, chains_of
from evita_ros.triage.causes.mechanism import Diagnosis, Mechanism
from report.folders import FIRST, SECOND, crash, stored
from report.test_content import read, texts
from support import make_interaction


def facts(page, number):
    cause = page.find_class("cause")[number - 1]
    return dict(zip(texts(cause, ".//dt"), texts(cause, ".//dd"), strict=True))


def test_a_cause_says_whether_it_was_examined_and_leads_to_its_runs(tmp_path):
    runs = [
        crash(steps=12),
        crash(steps=14, bystanders=1, speed=14),
        crash(steps=12, place="road-2"),
    ]
    folder = stored(tmp_path / "night", runs)
    page = read(folder)
    assert [one.get("id") for one in page.xpath("//main/section")][1:3] == ["causes", "failures"]
    assert "1 cause was not examined" in texts(page, "//p[@class='lead']")[0]
    assert "evita causes ." in facts(page, 1)["Evidence"]

    with open_store(folder) as store:
        mechanisms = {FIRST: Mechanism("brakes_weakly"), SECOND: Mechanism("is_late")}
        found = {
            chain.key: Diagnosis(mechanisms[chain.origin.finding.signature], "It was tried.")
            for chain in chains_of(store)
        }
        store.put(**{DIAGNOSES_KEY: DIAGNOSES_JSON.dump_json(found).decode()})
    page = read(folder)
    assert texts(page, "//h1") == ["2 causes of failure"]
    assert "not examined" not in " ".join(texts(page, "//p[@class='lead'] | //*[@id='causes']"))
    assert texts(page, "//*[@id='causes']//h3") == [one.title for one in mechanisms.values()]
    assert facts(page, 1)["Evidence"] == "Scenario 1: It was tried."
    assert "evita ticket . is_late" in facts(page, 2)["Ticket"]
    assert texts(page, "//*[@class='outcome']")[0] == "Collision at 14.0 m/s relative"
    links = page.find_class("cause")[0].xpath(".//a/@href")
    assert links == [f"#{FIRST}/2/1.3s/1+2", f"#{FIRST}/1/1.1s/1+2", f"#{FIRST}"]


@pytest.mark.parametrize(
    ("source", "title"), [("ground_truth", "By nearness"), ("decisions", "What caused them")]
)
def test_nearness_is_not_called_a_cause(tmp_path, source, title):
    page = read(stored(tmp_path / "night", [crash(steps=12)[0]], cause_source=source))
    assert texts(page, "//*[contains(@class, 'tallies')]//h3")[0] == title


def test_captions_tell_of_the_parties_and_give_only_a_planners_own_reason():
    outcome, trace = crash(steps=12, bystanders=1)
    of_a_bystander = make_interaction("B", step=6, vehicle=3)
    outcome = replace(outcome, interactions=(*outcome.interactions, of_a_bystander))

    def captions(trace):
        users = clip_data(trace, outcome, outcome.findings[0])["users"]
        return [text for user in users for _, text in user["interactions"] if text]

    (by_nearness,) = captions(trace)
    assert by_nearness.endswith("(nearness: vehicle 2)")
    stop = (Decision(action="stop", kind="light", id=7),)
    frames = [
        replace(frame, plans={1: Plan.of_columns(frame.plans[1].columns, stop, "driving")})
        if frame.step > 5
        else frame
        for frame in trace.frames
    ]
    (stated,) = captions(replace(trace, frames=tuple(frames)))
    assert stated.startswith("replans for light 7:")
