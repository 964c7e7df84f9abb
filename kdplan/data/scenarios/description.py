"""The description.txt of an ASlib scenario."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kdplan.data.cells import quote
from kdplan.data.files import read_text
from kdplan.errors import DataError
from kdplan.shapes import listed, misfits

MAX_LENGTH = 1_000_000
MAX_DEPTH_AND_ALIASES = 100

_MEASURES = ("performance_measures", "maximize", "performance_type")
_SHAPE = {
    "scenario_id": str,
    **{key: [str] for key in _MEASURES},
    "algorithm_cutoff_time?": str,
    "default_steps?": [str],
    "feature_steps?": {"*": {"provides": [str], "requires?": [str]}},
}
_NULLS: tuple[Any, ...] = ("", "~", "null", "Null", "NULL", [])
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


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
    text = read_text(path, encoding)
    try:
        stated = _load(text)
        for cause in misfits(stated, _SHAPE):
            raise ValueError(cause)
        return _description(stated)
    except ValueError as error:
        raise DataError(
            f"{path} does not describe an ASlib scenario ({error}). It must be YAML with "
            "scenario_id, performance_measures, maximize and performance_type."
        ) from error


def _load(text: str) -> Any:
    """Every value stays text, so a feature may be called `on` or `1.10`, and no tag has effect."""
    import yaml  # Here, so that other data does not pay for it.

    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is over {MAX_LENGTH:,} characters, which is the limit")
    try:
        depth = aliases = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if max(depth, aliases) > MAX_DEPTH_AND_ALIASES:
                raise ValueError(f"it has over {MAX_DEPTH_AND_ALIASES} levels or aliases")
        stated = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, OverflowError) as error:  # An escape may name no character.
        raise ValueError(error) from error
    if isinstance(stated, dict):
        return {key: value for key, value in stated.items() if value not in _NULLS}
    return stated


def _description(stated: dict[str, Any]) -> Description:
    measures, highs, kinds = (listed(stated[key]) for key in _MEASURES)
    if not 0 < len(set(measures)) == len(measures) == len(highs) == len(kinds):
        raise ValueError("each measure needs its own name, one maximize and one performance_type")
    if not all(high.lower() in _TRUTHS for high in highs):
        raise ValueError("maximize must be true or false")
    if not set(kinds) <= {"runtime", "solution_quality"}:
        raise ValueError("performance_type must be runtime or solution_quality")
    maximize = {name: _TRUTHS[high.lower()] for name, high in zip(measures, highs, strict=True)}
    clocks = [name for name, kind in zip(measures, kinds, strict=True) if kind == "runtime"]
    if any(maximize[name] for name in clocks):
        raise ValueError("a runtime cannot be maximized")
    return Description(
        name=stated["scenario_id"],
        maximize=maximize,
        clock=next(iter(clocks), None),
        cutoff=_cutoff(stated.get("algorithm_cutoff_time", "?")),
        steps=_steps(stated.get("feature_steps", {}), listed(stated.get("default_steps"))),
    )


def _cutoff(stated: str) -> float | None:
    try:
        seconds = 0 if stated == "?" else float(stated)
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 1e300:
        raise ValueError("algorithm_cutoff_time must be a number of seconds, or '?'")
    return seconds or None


def _steps(known: dict[str, Any], default: list[str]) -> dict[str, list[str]]:
    """Return the default steps and those that they require."""

    def names(step: str, key: str) -> list[str]:
        return [] if known[step].get(key) in _NULLS else listed(known[step].get(key))

    waiting, found = default or list(known), dict[str, list[str]]()
    for step in waiting:
        if step not in known:
            raise ValueError(f"feature_steps has no step {quote([step])}")
        if step not in found:
            found[step] = names(step, "provides")
            waiting += names(step, "requires")
    return found
