import sys

import pytest
from sklearn.svm import SVC

from kdplan.errors import BindingError
from kdplan.operators import registry


@pytest.fixture
def fresh_registry(monkeypatch):
    registry.implementations()
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    registry._load_plugins.cache_clear()
    yield
    registry._load_plugins.cache_clear()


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


def test_plug_ins_load_from_entry_points_and_a_broken_one_stops_no_other(
    tmp_path, monkeypatch, fresh_registry
):
    info = tmp_path / "plug-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plug\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[kdplan.operators]\nbroken = plug_broken\ndouble = plug_good:double\nall = plug_good\n"
    )
    (tmp_path / "plug_broken.py").write_text("import a_library_that_is_not_installed\n")
    (tmp_path / "plug_good.py").write_text(
        "from kdplan.operators.registry import register\n"
        "def double(x): return 2 * x\n"
        "register('negate')(lambda x: -x)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    assert registry.find("double")(4) == 8 and registry.find("negate")(4) == -4
    with pytest.raises(BindingError, match=r"'broken' failed to load.*a_library_that"):
        registry.find("from_broken")
    del sys.modules["plug_good"]
