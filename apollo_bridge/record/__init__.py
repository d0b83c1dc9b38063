"""Cyber RT record files."""
