import pytest
from sklearn.svm import SVC

from kdplan.errors import BindingError
from kdplan.operators import registry


def test_a_path_inside_scikit_learn_names_an_estimator_class():
    assert registry.find("sklearn.svm.SVC") is SVC


@pytest.mark.parametrize(
    "name",
    [
        "os.getcwd",
        "collections.OrderedDict",
        "sklearn.datasets.load_iris",
        "sklearn.utils.Bunch",
        "sklearn.base.BaseEstimator",
        "sklearn.pipeline.Counter",
        "sklearn.show_versions.X",
        "sklearn.nowhere.SVC",
        "sklearn.svm._classes.np",
        "sklearn.svm.Missing",
    ],
)
def test_no_other_path_is_followed(name):
    with pytest.raises(BindingError, match=r"sklearn\.svm\.SVC"):
        registry.find(name)


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(BindingError, match="Did you mean voting"):
        registry.find("votng")


def test_only_something_that_can_run_is_registered():
    with pytest.raises(BindingError, match="expected a function"):
        registry.register("seven")(7)
