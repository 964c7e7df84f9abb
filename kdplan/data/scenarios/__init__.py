"""How algorithms did on problem instances, from ASlib folders or from two tables."""
