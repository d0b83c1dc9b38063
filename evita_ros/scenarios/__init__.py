"""Scenario files: our short YAML, and CommonRoad with its sidecar."""
