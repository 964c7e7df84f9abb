import pytest

from tests.guidance.helpers import BOOSTED, TREE, concrete, design, names, table

from .handmade import run


def test_each_engine_gives_a_history_and_costs(experience):
    for learner, accuracy in ((BOOSTED, 0.7), (TREE, 0.9)):
        abstract = table(use=learner)().plan()
        made = run("a", concrete(design(learner), table()), accuracy, abstract=abstract)
        experience.record(made)
    experience.rate(made.setup.key, 4)

    losses = experience.history("accuracy", goal="Classifier").losses.iloc[0].to_dict()
    assert losses == pytest.approx({design(BOOSTED): 0.3, design(TREE): 0.1})
    assert names(table()(costs=experience.costs((9, 9), "Classifier")).plan()) == [TREE]
