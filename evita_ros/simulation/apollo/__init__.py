"""The backend that drives a fleet of Apollo instances in real time."""
