"""The limits of a search."""

import math
from dataclasses import dataclass
from time import monotonic

from kdplan.search.options import check_numbers


@dataclass(frozen=True)
class Budget:
    """Seconds and evaluations. Its times are readings of `time.monotonic`."""

    began: float
    end: float = math.inf
    evaluations: float = math.inf

    @classmethod
    def starting(cls, seconds: float | None, evaluations: int | None) -> "Budget":
        """Return a budget that runs from now."""
        check_numbers(time_budget=seconds, max_evaluations=evaluations)
        now = monotonic()
        return cls(now, now + float(seconds or math.inf), evaluations or math.inf)

    @property
    def timed(self) -> bool:
        return self.end < math.inf

    @property
    def seconds(self) -> float:
        return self.end - self.began
