"""Backends, each of which turns a scenario into a trace."""
