"""Maps and drives as CommonRoad."""
