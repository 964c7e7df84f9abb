"""A task as PDDL, for outside planners."""
