"""Binding workflows to operators, running them and keeping the results."""
