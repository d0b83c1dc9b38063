"""The loop that turns a scenario into a trace."""
