"""Comparisons whose every number is known."""

from evita_ros.comparison.record import Comparison, RunSummary, Series


def run(seed, **fields):
    counts = {
        name: 0
        for name, field in RunSummary.model_fields.items()
        if field.annotation is not str and field.is_required()
    }
    plain = {
        "seed": seed,
        "version": "1",
        "digest": "0",
        **dict.fromkeys(["total_scenarios", "valid_scenarios", "executed_scenarios"], 10),
        "total_vehicles": 20,
        "findings_by_kind": {},
        "vehicle_counts": {2: 10},
        "collision_classes": {},
        "groups_found_at": [],
        "interaction_map": [[0] * 11] * 11,
        "warnings": [],
    }
    return RunSummary(**counts | plain | fields)


def comparison(field, maps, planner="reference", **fields):
    """`maps` has, for each map and algorithm, the value of `field` in each repetition."""
    series = [
        Series(
            map=name,
            map_sha256="0",
            algorithm=algorithm,
            settings={},
            repetitions=len(values),
            runs=[run(seed, **{field: value}, **fields) for seed, value in enumerate(values)],
        )
        for name, samples in maps.items()
        for algorithm, values in samples.items()
    ]
    settings = {"scenarios": 10, "backend": "embedded"}
    return Comparison(planner=planner, seed=0, settings=settings, series=series)
