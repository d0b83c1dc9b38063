"""NSGA-II's choice of survivors, with ties broken in the same way on every machine.

pymoo's own survival breaks them with numpy's unstable sort, whose kernel depends on the CPU.
"""

from typing import Any

import numpy as np
from pymoo.core.survival import Survival
from pymoo.operators.survival.rank_and_crowding.metrics import get_crowding_function
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting


class StableSurvival(Survival):  # type: ignore[misc]
    """By front, then by crowding distance, then by lot. Infeasible individuals come last."""

    def __init__(self) -> None:
        super().__init__(filter_infeasible=False)

    def _do(
        self, _problem: Any, pop: Any, *, n_survive: int, random_state: Any, **_context: Any
    ) -> Any:
        objectives = pop.get("F")
        feasible = np.flatnonzero(pop.get("FEAS"))
        ranks, crowding = np.full(len(pop), len(pop)), np.zeros(len(pop))
        for rank, front in enumerate(NonDominatedSorting().do(objectives[feasible])):
            members = feasible[front]
            ranks[members] = rank
            crowding[members] = get_crowding_function("cd").do(objectives[members])
        pop.set("rank", ranks, "crowding", crowding)
        lots = random_state.permutation(len(pop))
        return pop[np.lexsort((lots, -crowding, pop.get("CV")[:, 0], ranks))[:n_survive]]
