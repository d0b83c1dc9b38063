"""Two versions of a planner on the same scenarios, pair by pair."""
