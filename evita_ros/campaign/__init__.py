"""A campaign: its settings, its loop and its folder."""
