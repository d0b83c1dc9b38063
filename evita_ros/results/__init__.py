"""The folder of results: its store, its records and its counts."""
