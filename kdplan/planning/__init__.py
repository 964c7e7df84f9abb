"""Tasks, the search for workflows, PDDL and outside planners."""
