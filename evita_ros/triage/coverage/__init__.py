"""When a campaign can stop: what it has reached, and how likely a new root cause is."""
