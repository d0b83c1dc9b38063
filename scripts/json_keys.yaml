# The keys of --json output that no model with descriptions declares, for scripts/reference.py.
# test/manual/test_reference.py runs each command and compares.

A finding:
  about: "`findings` prints a list of these."
  keys:
    scenario, step, seconds: Where in the results it is.
    kind, detail: The oracle, and a sentence with its numbers.
    vehicles, planners: Who is involved, and each one's planner.
    x, y, lane, lane_name: The position. `lane_name` is the id in a map that is not CommonRoad.
    signature, place, parties, manoeuvres: Its group, and what the signature is made of.
    impact: Of a collision, the `struck` vehicle, the `point` (`FL` to `BR`), `speed`, `angle`,
      `speed_bin` and `angle_bin`.
    later_impact: Whether it is a collision with a wreck.
    replay, traceback: The command that repeats it, and the traceback of a `planner_failure`.

A finding in a log:
  about: It has these keys too.
  keys:
    file, utc: The file and the moment.
    perceived_ids: The log's own ids for what was hit; Autoware's UUIDs are in hex.

A ticket:
  about: "`ticket` prints one of these."
  keys:
    id, title: Its cause.
    signature: Of the failure that it shows.
    folder, page, text, film, scenario: Where each is. The last two are null if they could not be made.
    files: All that was written.
    notes, steps: What to know before running it, and each `command` with its `purpose`.
    remarks: Where it falls short, as when its scenario could not be shrunk.

An interaction:
  about: "`interactions` prints a list of these. In a log, each also has its `file`."
  keys:
    scenario, step, vehicle: Whose plan changed, and when.
    cause: Its `kind`, `id` and `distance`.
    change: The difference between the two plans, m.
    forward, left: How far the plan's end moved, m.
    cell, direction: Its place in the interaction map.

A drive:
  about: One of the `drives` in the summary of logs.
  keys:
    scenario, format, files: Its number and its source.
    utc, start_time, duration: When it began, and how long it lasted.
    vehicle_count, vehicle_steps, distance: How much driving was judged.
    interaction_count, finding_count: What was found.
    error, oracle_failed: Why it could not be read or judged.
    not_judged, left_out, notes: Checks and stretches that were not judged, and any damage.

A cause:
  about: "`causes` prints a list of these."
  keys:
    number, id, title, planner: Its place in the list, its name, which once it is settled is the same in any campaign of one planner, what goes wrong, and whose bug it is.
    signatures: The groups in which most findings are its own, or else all that it is in.
    findings_by_signature: Its findings in every group that has one.
    needs, evidence: What must be there for it to happen, and what showed it.
    is_settled: If not, none of its runs was examined, and it may yet part or join another.
    finding_count, origin_count, examined_count, scenario_count: Its findings, those that follow from no other, those of them that were examined, and its scenarios.
    worst, smallest: Two of its findings, each with its `scenario` and `signature`.

A group:
  about: "`groups` prints a list of these."
  keys:
    signature, kind, title, later_impact: What the failure is.
    is_new: Whether the baselines lack it, or `null` with none.
    ruling: Of a new group that a baseline's planner was to drive, `old`, `regression` or
      `undecided`; else `null`.
    scenario, vehicle_count: Its simplest member.
    members, finding_count, findings_by_planner, collision_classes: All of its findings.

A coverage:
  about: "`coverage` prints this."
  keys:
    residual_risk: The `estimate` and `upper_bound` of the chance that the next scenario shows a new
      cause. They follow from `scenario_count`, `cause_count`, `rare_count` and `late_count`.
      `last_new_scenario` showed the last new cause, and `unsettled_count` causes were not examined.
    assumptions: Sentences.
    counts: How many `conflicts`, `manoeuvres` and parts of the `odd` were `reached`, of their
      `total`; and the numbers of `told_scenarios` and `untold_scenarios`.
    conflicts, manoeuvres: All that the region has.
    odd: Each part's `attribute`, `name`, `scenario_count` and `hindrance`, or `null` with no ODD.
    unknown_attributes: Those of the ODD of which nothing is known.

A conflict or manoeuvre:
  about: One of a coverage's `conflicts` or `manoeuvres`.
  keys:
    kind: "`crossing`, `merge`, `lane_change` or `crosswalk`. A manoeuvre is `straight`,
      `left_turn`, `right_turn`, `u_turn`, `lane_change`, `merge` or `fork`."
    place, name, x, y, lanes, lane_names: Where it is. The place is that of signatures.
    scenario_count: How many scenarios reached it.
    scenario, least_gap: The first that drove a manoeuvre. Of a conflict, the one in which two came
      closest in time, and by how many seconds, if that was ever 10 or less.
    hindrance: What makes it hard to reach, or `null`.

An explanation:
  about: "`explain` prints a list of these."
  keys:
    scenario, signature, step, vehicles, detail: The finding.
    chain, responsibility, closeness: Sentences.
    blamed, rule: Who is responsible, by the rule `lengthwise`, `sideways`, `right_of_way` or
      `own`. Both are empty if that is unclear.
    dangerous_step: When the danger began.
    least_time_to_collision: In seconds, if it was ever under 10.
    scripted_test: The `vehicles` tested, the `verdict` and a `sentence`.

A shrunk scenario:
  about: "`shrink` prints a list of these."
  keys:
    scenario, original, signature: The result or `null`, its source, and the failure.
    vehicles_before, vehicles_after, pedestrians_before, pedestrians_after, others_before, others_after: Road users.
    seconds_before, seconds_after: The time until the failure.
    is_minimal, note: Whether shrinking ran to its end, and if not, why.
    failed_runs, runs: How many fresh runs of the result failed, of how many.
    simulations, errors: What it cost.

A check:
  about: "`check` prints this."
  keys:
    planner: What was checked.
    still_failing, fixed, not_reproduced, new: The number of groups in each state.
    groups: Each with its `signature`, `state`, JUnit `result`, `reason`, `members_run`,
      `variants_run`, `runs`, `failed_runs` and `errors`, and the failing `scenario`, `variant`,
      `detail` and `replay`.

A diff:
  about: "`diff` prints this."
  keys:
    better, worse, same, not_judged: The number of scenarios with each verdict.
    old_planner, new_planner: What was compared.
    causes: Each with its `id`, `title` and `state`; its findings `before`, and those `fixed`, `kept`
      and `new`; the `scenarios` with a new one; and in how many it has more and fewer, as `more_in`
      and `fewer_in`.
    arrivals: Of so many `vehicles`, those that arrived `before` and `after`; and the numbers of
      scenarios in which that got `better` and `worse`.
    measures: The same for each measure by its name, with means in its `unit`.
    scenarios: Each with its `scenario`, `verdict`, `reason`, `is_identical`, `doubts`, `replay` and
      `changes`. A change has `what`, `is_worse`, `vehicles`, `before`, `after`, `signature` and
      `text`; the first is the one that decides.
    report, warnings: The page's path or `null`, and sentences.

A replay:
  about: "`replay` prints this. On Apollo it adds `is_exact`, `runs`, `errors` and `recurrences`."
  keys:
    scenario, findings: What was run and found.
    reproduced, first_differing_step: Whether it equals the stored run. Where runs do not repeat,
      whether each stored finding came again.

A comparison:
  about: "`compare` prints this."
  keys:
    planner, seed, scenarios, budget, planned_steps, maps, algorithms: What is compared.
    finished_runs, planned_runs, warnings, report: How far it has come, and the report's path.
    metrics: "`NAME.maps.MAP` and `NAME.overall` each have `values`, `medians`, `against_best` and
      `pairs`. A test has `algorithm`, `rival`, the medians' `ratio`, `u`, `p`, `holm_p` and `a12`."
    races: "`NAME.MAP.ALGORITHM` has the best `rival`, its final count as `target`, and the `share` of
      the budget in which the algorithm found as many, or `null`. `rival_share` is the rival's own."

A map:
  about: "`map` prints this."
  keys:
    map, counts: Its name, and how many elements of each kind it has.
    names: The file's id for each number.
    junctions: Each with its `id`, `place`, `x`, `y`, `lanes`, `signs`, and `phases` in the order
      of `first_phase`.
    permissive_phases: For each cycle that a permissive timing changes, the lights of each phase.
    turns_on_red: The lanes of each way that the map allows at red, under `right_on_red=by_map`.
    traffic_side: "`left` or `right`."
    traffic_side_source: How that is known, as `setting`, `file`, `lanes` or `default`.
    speed_limits: Each `limit` with its `lanes`.
    other_lanes: Those closed to cars, by their `use` and `users`.
    left_out, defects: Each with `what` and the file's `ids`. A defect that `is_loss` may change
      verdicts.

A conversion:
  about: "`convert` prints this."
  keys:
    map, counts, drive: What was converted.
    file, id_table: The two files.
    undeclared_links, notes: Lanes that meet but are not linked, and what was lost or assumed.

A diagnosis:
  about: "`doctor` prints a list of these."
  keys:
    subject, check, state, detail: What was checked, and the result.

A metamorphic run:
  about: "`metamorphic` prints this, and stores it as `metamorphic.json`."
  keys:
    format, version, input, suite, subject, seed, every, picture_edition: What was run.
    state, elapsed_seconds, warnings: How it went.
    cases, passed, violations, inconclusive: Cases by verdict.
    new_violations: Violations that the baseline lacks.
    unproven: The sensors for which the suite has controls, of which no case passed.
    blind: By sensor, why the subject fails as a whole, if its answers do not depend on its input.
    turned_uncertain: Inconclusive cases whose source was confident.
    by_transformation, by_relation, noise_floor: The same counts in parts, and the noise.
    sources, untestable_sources, omissions: Sources with and without cases, and the reasons.
    rejected, rejections, reused: Rejected candidates, the reasons, and cached follow-ups.

A detector's sensing:
  about: "`sensing` prints one of these for each condition, by its name."
  keys:
    bands: Each with its mean `distance`, its `sightings` and their `misses`.
    settings: What `--to` writes.
