"""Lawful human drivers and cyclists, who are moved together.

Each follows a course along its lanes, and claims the road ahead before it drives there: as much
as it needs for a gentle stop, and a junction only as a whole. Claims that would cross are refused,
so humans cannot collide, and right of way decides only who asks first. Other road users are
strangers, who may take any way that is open to them and are granted all that they need to stop.
"""
