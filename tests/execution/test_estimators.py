import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from kdplan.estimators import WorkflowClassifier, WorkflowRegressor
from tests.cases import briefly

from .tables import mixed, plain


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind", briefly([WorkflowClassifier, WorkflowRegressor], default=[WorkflowRegressor])
)
def test_scikit_learns_estimator_checks_pass(kind):
    # One candidate and two folds keep this quick; the other tests cover the choice among several.
    results = check_estimator(kind(max_evaluations=1, folds=2), on_fail=None, on_skip=None)

    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed
    assert sum(result["status"] == "passed" for result in results) > 45


def test_they_work_in_cross_val_score_on_raw_tables():
    table, amount, buys = mixed()
    classifier, regressor = WorkflowClassifier(folds=0), WorkflowRegressor(folds=0)

    assert cross_val_score(classifier, table, buys, cv=3, scoring="roc_auc").min() > 0.9
    assert cross_val_score(regressor, table, amount, cv=3).min() > 0.8


def test_a_grid_search_can_choose_what_to_use():
    table, amount, _ = plain()
    grid = {"use": [["DecisionTreeRegressor"], ["Ridge"]]}
    search = GridSearchCV(WorkflowRegressor(folds=0), grid, cv=2).fit(table, amount)

    assert search.best_params_ == {"use": ["Ridge"]}
    assert search.best_estimator_.feature_names_in_.tolist() == ["size", "noise", "colour"]


def test_groups_and_time_reach_the_validation():
    table, amount, _ = mixed()
    grouped = WorkflowRegressor(use=["Ridge"]).fit(table, amount, groups=table["colour"])
    timed = WorkflowRegressor(use=["Ridge"], time="day").fit(table, amount)

    assert grouped.result_.validation == "3-fold grouped cross-validation"
    assert timed.result_.validation == "5-fold time-ordered validation"


def test_a_learner_without_probabilities_does_not_pretend_to_have_them():
    table, _, buys = plain()
    model = WorkflowClassifier(use=["LinearSVC"]).fit(table, buys)

    assert not hasattr(model, "predict_proba") and "log_loss" not in model.result_.scores
    assert ((model.decision_function(table) > 0) == (model.predict(table) == "yes")).all()
