"""What a live run looks like: shapes for rviz and the interaction map's image, with no ROS."""
