"""Whatever the planner finds must run."""

import random
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from scipy import sparse

from kdplan.api import run
from kdplan.data.reading import read
from kdplan.errors import LimitError
from kdplan.execution.binding import bind
from kdplan.ontology.load import load_ontology
from kdplan.planning.task import Task
from tests.cases import briefly

from .tables import mixed

ALGORITHMS = load_ontology().catalogue.algorithms
FAMILIES = {
    "Classifier": "ClassificationAlgorithm",
    "Regressor": "RegressionAlgorithm",
    "Clustering": "ClusteringAlgorithm",
    "OutlierDetector": "OutlierDetectionAlgorithm",
}
SHORT = {"n_estimators": 3, "max_iter": 10, "bags": 2}


def varied_table(choose, goal):
    """Return a dataset, and new data for it that has gaps and unseen values."""
    rows = choose.choice([12, 30, 60])
    table, amount, buys = mixed(rows, choose.randrange(1000))
    new = mixed(9)[0].assign(colour="mauve")
    new.loc[0], new.loc[1, "size"] = None, np.inf
    three = np.append(np.arange(rows - 1) % 2, 5)
    targets = {
        "Classifier": [buys.mask(buys.index == 0, "yes"), three],
        "Regressor": [amount, three],
    }
    target = choose.choice(targets.get(goal, [None]))
    if choose.random() < 0.2:
        wide = np.random.default_rng(rows).normal(size=(rows + 9, 25)).clip(0)
        wide = sparse.csr_array(wide) if choose.random() < 0.5 else wide
        return read(wide[:rows], target=target), wide[rows:]
    columns = choose.sample(list(table), choose.randint(1, 5))
    kinds = {"remark": "text"} if "remark" in columns else {}
    return read(table[columns], target=target, kinds=kinds), new


def sampled_workflows(choose, data, goal, count):
    """Plan with random costs and a few random demands, then take the cheapest few."""
    learner = choose.choice([a for a in ALGORITHMS if a.is_a(FAMILIES[goal])])
    helps = [a for a in ALGORITHMS if any(map(learner.is_a, a.values("benefits")))]
    if goal != "Classifier":
        helps = [
            a for a in helps if not a.is_a("CalibrationAlgorithm") and a.name != "ClassWeighting"
        ]
    use = [
        learner.name,
        *(a.name for a in choose.sample(helps, min(len(helps), choose.randint(0, 1)))),
    ]
    if goal in ("Classifier", "Regressor") and choose.random() < 0.15:
        use = [learner.name, choose.choice(["Voting", "Stacking", "Bagging"]) + goal]
    costs = {algorithm.iri: choose.randint(5, 9) for algorithm in ALGORITHMS}
    yield Task([data], [goal], use=use, costs=costs).plan()
    with suppress(LimitError):  # There may be no other, which takes long to prove.
        yield from islice(
            Task([data], [goal], use=use, costs=costs, limit=1000).workflows(), 1, count
        )


@pytest.mark.parametrize("seed", briefly(range(10), default=[1]))
def test_sampled_workflows_run_and_predict_awkward_new_data(seed):
    choose, ran = random.Random(seed), 0
    while ran < 50:
        goal = choose.choices(list(FAMILIES), [9, 9, 1, 1])[0]
        data, new = varied_table(choose, goal)
        for workflow in sampled_workflows(choose, data, goal, 3):
            predicted = run(data, bind(workflow, {}, SHORT), folds=0).output.predict(new)
            assert predicted.shape == (9,), workflow
            if goal == "Classifier":
                assert set(predicted) <= set(data.target), workflow
            else:
                assert np.isfinite(predicted).all(), workflow
            ran += 1
