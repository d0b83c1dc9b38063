"""What recording vehicles measured and perceived, as a trace: of Apollo and Autoware alike."""
