"""A stand-in for Apollo in lock-step, for faults that a real one does not have on demand.

It is not Apollo, and says nothing of how Apollo drives: test/transcripts has that. It imports
nothing of apollo_bridge, and reads and writes with Apollo's own schema.
"""
