"""Records as plain data, sampled every 0.1 s."""
