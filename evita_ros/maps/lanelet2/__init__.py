"""Reading Lanelet2."""
