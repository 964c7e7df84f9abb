"""Which cases of a long check run by default."""

import pytest


def briefly(cases, default):
    """Return the cases as parameters, of which those not in `default` are marked as thorough."""
    return [pytest.param(c, marks=() if c in default else pytest.mark.thorough) for c in cases]
