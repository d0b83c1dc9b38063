"""What was not judged is no zero, in a campaign as in logs."""

from evita_ros.core.needs import Lack, Need
from evita_ros.core.outcome import Outcome
from evita_ros.results.counts import Counts
from evita_ros.results.record import Record
from evita_ros.results.summary import Tally
from evita_ros.search.contract import Attempts
from support import make_outcome, make_scenario, make_task


def test_a_campaign_has_no_count_of_findings_until_a_scenario_was_judged():
    tally = Tally(folder="", map_name="highway", planner="reference")

    def after(outcome):
        scenario, attempts = make_scenario(make_task(1), make_task(2)), Attempts(1, 1, 0, {})
        tally.add(Record(id=1, scenario=scenario, attempts=attempts, outcome=outcome, fitness=None))
        summary = tally.summary("finished", 0.0)
        return summary.total_findings, summary.total_groups, summary.total_collisions

    assert after(Outcome(error="no disk")) == (None, None, None)
    assert after(make_outcome()) == (0, 0, 0)


def test_a_kind_is_not_judged_only_if_it_never_was_and_then_for_its_commonest_reason():
    counts = Counts("nothing ran")
    counts.add(Outcome(not_judged={"speeding": Lack(Need.MAP), "red_light": Lack(Need.LIGHTS)}))
    counts.add(Outcome(error="no disk"))
    for _ in range(2):
        counts.add(Outcome(not_judged={"speeding": Lack(Need.MOTION)}))
    totals = counts.totals(has_result=True)
    assert totals["not_judged"] == {"speeding": Need.MOTION.value}
    assert (totals["speeding_violations"], totals["traffic_light_violations"]) == (None, 0)
