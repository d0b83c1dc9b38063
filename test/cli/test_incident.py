"""From a campaign's bag to a scenario that fails alike."""


def test_a_finding_in_a_bag_becomes_a_scenario_that_fails_alike(evita):
    (first,) = evita("simulate crash.yaml --planner cruiser --out one --json").json["findings"][:1]
    evita("incident one --to cut").assert_refused("is a campaign")
    evita("export one --format bag --to bags")
    evita("analyze bags --out results --workers 1")
    evita("incident results --before 0 --to cut").assert_refused("--before")
    assert "cut/1-" in evita(f"incident results --signature {first['kind']} --to cut").out
    file = evita("incident results 1 --to cut --json").json
    again = evita(f"simulate {file} --planner cruiser --json").json["findings"][0]
    assert (again["signature"], again["step"]) == (first["signature"], first["step"])
