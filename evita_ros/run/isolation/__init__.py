"""Worker processes that run whole scenarios, and whose death costs no more than a finding.

A call to another process at each step would cost more than a simple planner does. So the
simulator runs beside the planners, and notes their plans in a journal that outlives them.
Other work, such as a metamorphic subject's or the reading of a log, is done through a `Host`.
"""
