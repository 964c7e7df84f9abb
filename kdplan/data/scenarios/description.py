"""The description.txt of an ASlib scenario."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kdplan.data.cells import quote
from kdplan.data.files import read_text
from kdplan.errors import DataError


@dataclass(frozen=True, kw_only=True)
class Description:
    """What a scenario says of itself."""

    name: str
    maximize: dict[str, bool]  # By measure. The first is the one to select by.
    clock: str | None  # The first measure that is a time.
    cutoff: float | None
    steps: dict[str, list[str]]  # The steps to pay for, with their features. If empty, all count.


def read_description(path: Path, encoding: str | None = None) -> Description:
    """Read the file, which is YAML."""
    import yaml  # Here, so that other data does not pay for it.

    text = read_text(path, encoding)
    try:
        stated = yaml.safe_load(text)
        if not isinstance(stated, dict):
            raise ValueError("it has no keys")
        measures, highs, kinds = (
            _listed(stated[key]) for key in ("performance_measures", "maximize", "performance_type")
        )
        if not 0 < len(measures) == len(highs) == len(kinds):
            raise ValueError("each measure needs one maximize and one performance_type")
        if not all(isinstance(high, bool) for high in highs):
            raise ValueError("maximize must be true or false")
        if not set(kinds) <= {"runtime", "solution_quality"}:
            raise ValueError("performance_type must be runtime or solution_quality")
        clocks = [i for i, kind in enumerate(kinds) if kind == "runtime"]
        if any(highs[i] for i in clocks):
            raise ValueError("a runtime cannot be maximized")
        return Description(
            name=str(stated["scenario_id"]),
            maximize=dict(zip(map(str, measures), highs, strict=True)),
            clock=str(measures[clocks[0]]) if clocks else None,
            cutoff=_cutoff(stated.get("algorithm_cutoff_time")),
            steps=_steps(stated.get("feature_steps"), stated.get("default_steps")),
        )
    except (yaml.YAMLError, RecursionError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DataError(
            f"{path} does not describe an ASlib scenario ({cause}). It must be YAML with "
            "scenario_id, performance_measures, maximize and performance_type."
        ) from error


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    if any(isinstance(each, list | dict) for each in values):
        raise ValueError("a list of names holds more than names")
    return values


def _cutoff(stated: Any) -> float | None:
    try:
        seconds = 0 if stated in (None, "?") else float(stated)
    except (TypeError, ValueError):
        seconds = -1
    if not 0 <= seconds < float("inf"):
        raise ValueError("algorithm_cutoff_time must be a number of seconds, or '?'")
    return seconds or None


def _steps(known: Any, default: Any) -> dict[str, list[str]]:
    """Return the default steps and those that they require."""
    if not known and not default:
        return {}
    if not isinstance(known, dict) or not all(isinstance(step, dict) for step in known.values()):
        raise ValueError("feature_steps must say what each step provides")
    waiting, found = list(_listed(default) or known), dict[str, list[str]]()
    for step in waiting:
        if step not in known:
            raise ValueError(f"feature_steps has no step {quote([step])}")
        if str(step) not in found:
            found[str(step)] = list(map(str, _listed(known[step]["provides"])))
            waiting += _listed(known[step].get("requires"))
    return found
