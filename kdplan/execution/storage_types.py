"""Moved to `storage.stored`."""

from kdplan.execution.storage.stored import Plot, StoredResult, StoredTask

__all__ = ["Plot", "StoredResult", "StoredTask"]
