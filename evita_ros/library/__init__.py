"""Scenarios and results for a script or a test. `evita_ros` exports these names."""
