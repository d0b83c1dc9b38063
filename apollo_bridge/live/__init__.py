"""Talking to a running Apollo through its cyber_bridge."""
