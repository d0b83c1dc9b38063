"""The one model that every map reader fills, and what is made of it whatever its format.

It lies in this package because `evita_ros` may import `apollo_bridge`, but not the reverse.
"""
