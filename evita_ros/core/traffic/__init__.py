"""Lawful human drivers and cyclists, who are moved together."""
