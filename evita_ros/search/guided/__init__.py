"""Our own search, for distinct failures in few runs. docs/method.md describes it."""
