"""Domains of APE, the Automated Pipeline Explorer, as kdplan tasks."""

from kdplan.planning.ape.config import read_ape

__all__ = ["read_ape"]
