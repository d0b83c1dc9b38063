"""Apollo as a planner of the loop, its fleet, and watching one that someone else drives."""
