"""Checks of the parameters that users set."""

from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from kdplan.errors import BindingError


def share(name: str, value: Any, *, zero: bool = False) -> Fraction:
    """Return a share as the fraction that the user meant, so that comparisons are exact.

    >>> share("min_support", 0.07), share("min_confidence", 5 / 9)
    (Fraction(7, 100), Fraction(5, 9))
    """
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (0 < value <= 1 or (zero and value == 0))):
        raise BindingError(
            f"{name} must be a share {'from 0' if zero else 'above 0'} up to 1, but is {value!r}. "
            "For 5%, give 0.05."
        )
    return Fraction(str(value)).limit_denominator(10**9)


def check_whole(least: int, **settings: Any) -> None:
    """Refuse any setting that is neither None nor a whole number of at least `least`."""
    for name, value in settings.items():
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if value is not None and not (is_whole and value >= least):
            raise BindingError(
                f"{name} must be a whole number of at least {least}, but is {value!r}."
            )
