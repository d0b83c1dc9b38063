"""Judge a trace: its interactions and its findings. Frames can be fed one at a time."""
