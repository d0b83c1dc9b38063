"""A search from its first population to its end, and resuming or judging it again."""
