"""A planner class that runs under another Python, which has numpy and nothing of ours.

That process, the guest, imports our own source for the plain data: states, missions and plans.
The map, its lanes and its paths stay at home, where numba, scipy and shapely are, and the guest
holds proxies of them. So every answer is computed by the same machine code as for any planner.

`planner`, `interpreter` and `environment` run at home, `boot` and `guest` there, and `wire` and
`proxy` on both sides. All that a guest imports must also run on Python 3.10 and numpy 1.21.
"""
