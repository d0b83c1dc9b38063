"""The life cycle of Apollo instances: bridges that already run, or containers of our own."""
