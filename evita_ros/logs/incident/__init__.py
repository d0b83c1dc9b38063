"""A finding or a moment of an analysed log, as a scenario that planners can drive again."""
