"""From an abstract workflow to a concrete one: an operator and its parameters for each step."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kdplan.errors import BindingError, InvalidWorkflowError, suggest
from kdplan.execution.branches import with_branches
from kdplan.expressions import KD, local_name, to_manchester
from kdplan.knowledge import Algorithm, Value
from kdplan.ontology.ontology import Ontology
from kdplan.operators import registry
from kdplan.planning.validator import check_wiring
from kdplan.workflow.dag import Step, Workflow, assemble
from kdplan.workflow.plumbing import plumbing


def instantiate(
    workflow: Workflow,
    *,
    operators: Mapping[str, str] | None = None,
    parameters: Mapping[str, Any] | None = None,
) -> Workflow:
    """Return a workflow that can run, with a parallel branch for each kind of column.

    Parameters
    ----------
    workflow
        An abstract workflow, or a concrete one to change.
    operators
        By algorithm or family, an operator to use in place of the ontology's: a registered name
        or a path such as `"sklearn.svm.NuSVC"`.
    parameters
        By algorithm or family, a mapping from keywords to values: `{"PCA": {"n_components": 2}}`.
        A keyword on its own, `{"n_components": 2}`, goes to every step that takes it.
    """
    if not isinstance(workflow, Workflow):
        raise BindingError("instantiate takes one workflow, such as what kdplan.plan returns.")
    operators, parameters = operators or {}, parameters or {}
    check_settings(operators, parameters)
    if unused := unused_settings([workflow], operators, parameters):
        raise BindingError(unused)
    return bind(workflow, operators, parameters)


def check_settings(operators: Any, parameters: Any) -> None:
    """Refuse settings that are not mappings from names."""
    forms = {
        "operators": (operators, '{"SVC": "sklearn.svm.NuSVC"}'),
        "parameters": (parameters, '{"PCA": {"n_components": 2}}'),
    }
    for name, (given, example) in forms.items():
        if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
            raise BindingError(f"{name} must map names to values, as in {example}, not {given!r}.")


def bind(
    workflow: Workflow,
    operators: Mapping[str, str],
    parameters: Mapping[str, Any],
    advised: Mapping[str, Mapping[str, Any]] | None = None,
) -> Workflow:
    """Instantiate a workflow, passing over the settings that are for steps it does not have.

    `advised` holds values by algorithm, which stand in for the ontology's defaults.
    """
    steps = [
        _bound(step, operators, parameters, (advised or {}).get(step.algorithm, {}))
        for step in workflow.steps
    ]
    bound = assemble(workflow.inputs, steps, workflow.goals, workflow.cost)
    return bound if is_concrete(workflow) else with_branches(bound)


def is_concrete(workflow: Workflow) -> bool:
    """Say whether a workflow has been instantiated."""
    return all(step.operator for step in workflow.steps)


def check_workflow(workflow: Workflow, ontology: Ontology) -> None:
    """Check the wiring. Branches hold parts of a table, which the ontology cannot describe."""
    if not any(plumbing(step.iri, 1) for step in workflow.steps):
        check_wiring(workflow, ontology)
        return
    on_branch = {i for i, step in enumerate(workflow.steps) if step.spec.value("worksOn")}
    for i, step in enumerate(workflow.steps):
        for port, source in zip(step.spec.inputs, step.inputs, strict=True):
            wanted = KD + "Table" if on_branch & {i, source.step} else port.type
            if not ontology.entails(found := workflow.description(source), wanted):
                raise InvalidWorkflowError(
                    f"Step {i + 1}, {step.algorithm}, needs {to_manchester(wanted)}, but it is "
                    f"wired to {found}. Correct the annotation, or plan again.",
                    i,
                )


def has_operator(algorithm: Algorithm, operators: Mapping[str, str]) -> bool:
    """Say whether the ontology or the user names an operator for an algorithm."""
    return bool(algorithm.value("operator")) or any(name in operators for name in _names(algorithm))


def unused_settings(
    workflows: list[Workflow], operators: Mapping[str, str], parameters: Mapping[str, Any]
) -> str:
    """Return a message about the first setting that reaches no step of the workflows, or ""."""
    steps = [step for workflow in workflows for step in workflow.steps]
    names = {name for step in steps for name in _names(step.spec)}
    for name in (*operators, *(key for key in parameters if isinstance(parameters[key], Mapping))):
        if name not in names:
            there = ", ".join(dict.fromkeys(step.algorithm for step in steps))
            hint = suggest(name, names) or " To have it planned, add it to use=."
            return f"There is a setting for {name!r}, but the steps are: {there}.{hint}"
    taken = {keyword for step in steps for keyword in _keywords(step, _operator(step, operators))}
    for keyword, value in parameters.items():
        if not isinstance(value, Mapping) and keyword not in taken:
            return f"No step takes a parameter {keyword!r}.{suggest(keyword, taken)}"
    return ""


def _names(algorithm: Algorithm) -> list[str]:
    """Return what a setting may call an algorithm, from its families to its own name."""
    iris = sorted({*algorithm.families, algorithm.iri}, key=lambda iri: (iri == algorithm.iri, iri))
    return [name for iri in iris for name in (local_name(iri), iri)]


def _operator(step: Step, operators: Mapping[str, str]) -> str:
    chosen = [operators[name] for name in _names(step.spec) if name in operators]
    operator = chosen[-1] if chosen else step.operator or step.spec.value("operator")
    if not operator:
        raise BindingError(
            f"{step.algorithm} has no operator, so it can be planned but not run. Give it a "
            f"kd:operator in the ontology, or pass operators={{{step.algorithm!r}: NAME}}."
        )
    if not isinstance(operator, str):
        raise BindingError(
            f"The operator for {step.algorithm} must be a name, so that the workflow can be "
            'saved. Register it first: kdplan.register("name")(implementation).'
        )
    return operator


def _keywords(step: Step, operator: str) -> set[str]:
    accepted = registry.keywords(operator)
    return (
        {parameter.keyword for parameter in step.spec.parameters} if accepted is None else accepted
    )


def _bound(
    step: Step,
    operators: Mapping[str, str],
    parameters: Mapping[str, Any],
    advised: Mapping[str, Any],
) -> Step:
    operator = _operator(step, operators)
    accepted, offered = registry.keywords(operator), _keywords(step, operator)
    defaults = {p.keyword: p.default for p in step.spec.parameters if p.default is not None}
    defaults |= {keyword: value for keyword, value in advised.items() if keyword in offered}
    settings: dict[str, Any] = dict(step.parameters) if step.operator else defaults
    if operator != (step.operator or step.spec.value("operator")):
        settings = {keyword: settings[keyword] for keyword in settings if keyword in offered}
    settings |= {key: value for key, value in parameters.items() if key in offered}
    for name in _names(step.spec):
        if isinstance(parameters.get(name), Mapping):
            settings |= parameters[name]
    for keyword in settings:
        if accepted is not None and keyword not in accepted:
            hint = suggest(str(keyword), accepted) or f" It takes: {', '.join(sorted(accepted))}."
            raise BindingError(f"{step.algorithm} has no parameter {keyword!r}.{hint}")
    plain = ((keyword, _plain(step, keyword, settings[keyword])) for keyword in sorted(settings))
    return step._replace(operator=operator, parameters=tuple(plain))


def _plain(step: Step, keyword: str, value: Any) -> Value | None:
    value = value.item() if isinstance(value, np.generic) else value
    if value is not None and not isinstance(value, Value):
        raise BindingError(
            f"The parameter {keyword} of {step.algorithm} must be a number, text, a boolean or "
            f"None, not a {type(value).__name__}. For other values, register a configured "
            "estimator and name it in operators=."
        )
    return value
