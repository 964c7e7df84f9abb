"""What the user asked for, as a task and its first candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

from kdplan.errors import BindingError, NoWorkflowError, TaskError
from kdplan.execution.binding import (
    bind,
    check_workflow,
    has_operator,
    is_concrete,
    unused_settings,
)
from kdplan.execution.inputs import SUPERVISED, check_target, read_inputs, read_inputs_for
from kdplan.execution.metrics import check_metric
from kdplan.execution.program import compile_program
from kdplan.expressions import KD
from kdplan.knowledge import Described
from kdplan.metalearning.history import Design
from kdplan.ontology.ontology import Ontology
from kdplan.planning.task import Task
from kdplan.search.guidance import parameters_of
from kdplan.search.options import Options
from kdplan.search.suitability import Suitability
from kdplan.search.trial import Trial
from kdplan.workflow.dag import Workflow

_FEW = 4


@dataclass(frozen=True)
class Request:
    """A task on some data. `listed` has the user's workflows, if they stand in for a goal."""

    task: Task
    inputs: list[Described]
    options: Options
    listed: tuple[Workflow, ...] = ()

    @cached_property
    def suitability(self) -> Suitability:
        return Suitability(self.task, partial(has_operator, operators=self.options.operators))

    @cached_property
    def few(self) -> list[Workflow]:
        """The user's workflows, or the ontology's first choices, which work in different ways."""
        if self.listed:
            return list(self.listed)
        found = self.suitability.ranked(exhaust=False)
        try:
            first = next(found)
        except NoWorkflowError:
            self._suspect_the_target()
            raise
        compares = self.options.folds != 0 and _role(first, self.task.ontology)
        return [first, *islice(found, _FEW - 1 if compares else 0)]

    @cached_property
    def role(self) -> str:
        """What the scored model is, a Classifier or a Regressor; "" if there is none."""
        return _role(self.few[0], self.task.ontology)

    def trial(self, abstract: Workflow, design: Design | None = None, origin: str = "") -> Trial:
        """Bind a workflow. The user's settings go before those of its design."""
        advised = parameters_of(design) if design else {}
        workflow = bind(abstract, self.options.operators, self.options.parameters, advised)
        doubtful = design is not None and self.suitability.doubts(abstract)
        return Trial(abstract, workflow, design, origin, doubtful)

    def _suspect_the_target(self) -> None:
        for goal, kind in product(self.task.goals, SUPERVISED):
            if self.task.ontology.entails(goal, KD + kind):
                check_target(self.inputs, kind)


def read_request(data: Any, goal: Any, roles: Mapping[str, Any], options: Options) -> Request:
    """Read the data, plan the first candidates, and refuse what does not fit them."""
    if workflows := _workflows(goal):
        request = _for_workflows(data, workflows, dict(roles), options)
    else:
        inputs = read_inputs(data, dict(roles))
        steering: Any = {"ontology": options.ontology, "use": options.use, "avoid": options.avoid}
        request = Request(Task(inputs, goal, use_all_inputs=True, **steering), inputs, options)
    if request.role:
        check_target(request.inputs, request.role)
    if options.metric is not None:
        check_metric(options.metric, request.role)
    if unused := unused_settings(request.few, options.operators, options.parameters):
        raise BindingError(unused)
    return request


def _workflows(goal: Any) -> list[Workflow]:
    """Return the workflows that were given in place of a goal, if any were."""
    listed = list(goal) if isinstance(goal, list | tuple) else [goal]
    workflows = [item for item in listed if isinstance(item, Workflow)]
    if 0 < len(workflows) < len(listed):
        raise TaskError("The goal mixes workflows with other things. Give only one kind.")
    return workflows


def _for_workflows(
    data: Any, workflows: Sequence[Workflow], roles: dict[str, Any], options: Options
) -> Request:
    if options.use or options.avoid or options.prefer:
        raise TaskError("use, avoid and prefer steer planning. Name a goal, or leave them out.")
    first, ontology = workflows[0], options.ontology
    for workflow in workflows:
        if not is_concrete(workflow):
            check_workflow(workflow, ontology)
    kinds = {(workflow.inputs, _role(workflow, ontology)) for workflow in workflows}
    if len(workflows) > 1 and (len(kinds) > 1 or not _role(first, ontology)):
        raise TaskError(
            "To be compared, workflows must be planned for the same inputs, and all make a "
            "classifier or all a regressor. Run others one at a time."
        )
    inputs = read_inputs_for(first, data, roles, ontology)
    wanted = [str(first.description(source)) for source in first.goals]
    task = Task(first.inputs, wanted, ontology=ontology)
    return Request(task, inputs, options, tuple(workflows[: options.max_evaluations]))


def _role(workflow: Workflow, ontology: Ontology) -> str:
    return compile_program(workflow, ontology).role
