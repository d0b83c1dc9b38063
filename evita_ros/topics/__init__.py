"""What travels on the ROS 2 topics, with no need of ROS: for the nodes and for bags alike."""
