"""`--planner ros`: the user's ROS 2 node as a planner. docs/planners.md specifies it."""
