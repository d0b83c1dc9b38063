"""The embedded driver: a Frenet sampling planner after Werling et al. (ICRA 2010)."""
