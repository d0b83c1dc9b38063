"""Reading and writing CommonRoad's maps."""
