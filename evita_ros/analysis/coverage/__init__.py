"""What a map offers to be driven and met, and how much of that one run reached."""
