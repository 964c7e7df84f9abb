"""Join the workflows of several candidates into one that averages their models."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from kdplan.errors import LimitError, NoWorkflowError
from kdplan.knowledge import Description
from kdplan.planning.constraints import Use
from kdplan.planning.request import family
from kdplan.planning.task import Task
from kdplan.workflow.dag import GIVEN, Reason, Source, Step, Workflow, assemble
from kdplan.workflow.plumbing import AVERAGE, plumbing

_VOTING = "VotingAlgorithm"
_PATIENCE = 2_000
_WHY = Reason(str, "The average of these models did better on held-out examples than any alone.")


def average_for(task: Task) -> Description | None:
    """Return what an average of models is, if it would meet the task's goal and constraints."""
    voting = family(task.ontology, _VOTING)
    constraints = (*task.constraints, Use("average models", voting))
    with suppress(LimitError, NoWorkflowError):
        problem = replace(task.problem, constraints=constraints, limit=_PATIENCE)
        if len(task.goals) == 1 and (plan := next(Task.of(problem).workflows(), None)):
            (goal,) = plan.goals
            return plan.description(goal) if plan.steps[goal.step].spec.is_a(_VOTING) else None
    return None


def joined(members: Sequence[Workflow], made: Description, weights: Sequence[float]) -> Workflow:
    """Return one workflow with the members' steps, once each, and their average as its goal.

    Only a concrete workflow holds the weights.
    """
    steps: list[Step] = []
    models = []
    for member in members:
        place = {GIVEN: GIVEN}
        for position, step in enumerate(member.steps):
            moved = step._replace(inputs=tuple(Source(place[s], port) for s, port in step.inputs))
            # Two abstract learners may look alike, and differ in their parameters.
            if moved not in steps or position == member.goals[0].step:
                steps.append(moved)
            place[position] = len(steps) - 1 - steps[::-1].index(moved)
        models.append(Source(place[member.goals[0].step], member.goals[0].port))
    spec = plumbing(AVERAGE, len(models))
    assert spec is not None
    average = Step(spec, tuple(models), (made,), reason=_WHY)
    if steps[0].operator:
        listed = " ".join(f"{weight:.4g}" for weight in weights)
        operator = str(spec.value("operator"))
        average = average._replace(operator=operator, parameters=(("weights", listed),))
    cost = 1 + sum(plumbing(step.iri, 1) is None for step in steps)
    return assemble(members[0].inputs, [*steps, average], [Source(len(steps))], cost)
