"""rosbag2 bags, written and read with no ROS installed."""
