from functools import partial

import kdplan
from kdplan.execution.binding import bind
from kdplan.metalearning.history import Design, Setting
from kdplan.search.guidance import parameters_of, replan

LINEAR, BOOSTED, TREE = "LogisticRegression", "LightGBMClassifier", "DecisionTreeClassifier"


def table(*kinds, **options):
    """Return a maker of tasks for a table with numbers and these other kinds of column."""
    others = ("categories", "dates", "text")
    facets = (f"{kind} value {'Raw' if kind in kinds else 'Absent'}" for kind in others)
    given = " and ".join(["ClassificationTable", "numbers value Raw", *facets])
    return partial(kdplan.Task, [given], "Classifier", **options)


def design(*algorithms, **settings):
    """The settings are the last algorithm's."""
    return Design(algorithms, tuple(Setting(algorithms[-1], *s) for s in sorted(settings.items())))


def concrete(chosen, make_task):
    return bind(replan(chosen, make_task), {}, parameters_of(chosen))


def names(workflow):
    return workflow and [step.algorithm for step in workflow.steps]
