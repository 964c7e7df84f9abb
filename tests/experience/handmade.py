"""Runs with made-up scores."""

from kdplan.experience.data import DataRecord
from kdplan.experience.records import Fold, Run, Setup, digest
from kdplan.expressions import KD
from kdplan.knowledge import Algorithm, Description
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow

TABLE = Description(KD + "Table")


def data(name, **meta_features):
    return DataRecord(name=name, fingerprint=digest(name), meta_features=meta_features, secret=b"k")


def chain(*names, **parameters):
    """Return steps in a row. The last is the learner, and has the parameters."""
    steps = [
        Step(Algorithm(iri=KD + name, name=name), (Source(i - 1 if i else GIVEN),), (), name)
        for i, name in enumerate(names)
    ]
    steps[-1] = steps[-1]._replace(parameters=tuple(sorted(parameters.items())))
    return Workflow((TABLE,), tuple(steps), (Source(len(steps) - 1),), len(steps))


def run(dataset, workflow, accuracy=None, *, seed=0, sample=None, **fields):
    dataset = data(dataset) if isinstance(dataset, str) else dataset
    setup = Setup(
        data=dataset, workflow=workflow, seed=seed, sample=sample, versions={"numpy": "2"}
    )
    scores = {} if accuracy is None else {"accuracy": accuracy}
    return Run(setup=setup, **{"goal": "Classifier", "scores": scores, "user": "lab"} | fields)


def numbered(number):
    """Return a run with rows in most tables. Runs share datasets and workflows."""
    folds = tuple(Fold({"accuracy": k / 10}, 0.5, 80, 20) for k in range(3))
    workflow = chain("StandardScaler", "SVC", C=number % 7)
    dataset = data(f"table{number % 5}", rows=100, columns=4)
    return run(dataset, workflow, 0.5, seed=number, folds=folds, seconds=1.5, notes=("A note.",))
