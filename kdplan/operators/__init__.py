"""The implementations of algorithms."""
