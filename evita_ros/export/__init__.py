"""Scenarios and maps in the formats of other tools."""
