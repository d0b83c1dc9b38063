"""Reading OpenDRIVE."""
