"""Analyse recorded drives: find them, judge each, and keep the results in a folder."""
