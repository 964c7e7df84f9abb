"""Readers, and the description of data as knowledge."""
