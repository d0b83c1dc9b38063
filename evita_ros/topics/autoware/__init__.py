"""Autoware's messages in our terms, from a bag and from a running graph alike."""
