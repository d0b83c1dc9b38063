"""A stand-in for one Apollo instance behind cyber_bridge. It is not Apollo.

It has Apollo's wire protocol and habits, and drives with the reference planner. So that it can
judge our client, it shares no schema or framing code with it. Tests start it with `fleet`.
"""
