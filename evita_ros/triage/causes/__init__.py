"""Root causes: the few bugs behind many findings."""
