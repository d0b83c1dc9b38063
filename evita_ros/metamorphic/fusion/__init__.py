"""Camera, LiDAR and radar together: one change of the world for all, and faults of one."""
