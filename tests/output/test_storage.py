import csv
import io
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from hashlib import sha256
from random import Random
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import kdplan
from kdplan import StorageError
from kdplan.data.columns import Column
from kdplan.execution.storage.spreadsheet import to_csv
from kdplan.execution.storage.values import dumps, loads
from kdplan.expressions import local_name
from kdplan.operators import registry
from kdplan.operators.base import Context
from kdplan.operators.fitting import Wrapped
from kdplan.operators.learners import Regressor
from kdplan.operators.table import Table
from kdplan.workflow.dag import Source


class MeanOfSome(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = float(np.mean(y[:7]))
        return self

    def predict(self, X):
        return np.full(X.shape[0], self.mean_)


class Stranger:
    """Counts how often it is rebuilt."""

    built = 0

    def __init__(self):
        self.value = 1

    def __setstate__(self, state):
        Stranger.built += 1


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / "kdplan.json").read_text())
    (folder / "kdplan.json").write_text(json.dumps(manifest | changes))


def model_file(folder):
    (path,) = folder.glob("*.skops")
    return path


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


@pytest.fixture(scope="module")
def subgroups(customers):
    return kdplan.run(customers, "SubgroupSet", target="churned")


def test_a_loaded_result_is_the_saved_one(classified, saved, customers):
    loaded = kdplan.load_result(saved)
    for name in ("workflow", "abstract", "scores", "baseline", "notes", "candidates", "started"):
        assert getattr(loaded, name) == getattr(classified, name)
    assert loaded.workflow.steps[-1].why == classified.workflow.steps[-1].why
    assert loaded.to_html() == classified.to_html()
    assert loaded.held_out is None
    assert np.array_equal(
        loaded.output.predict_proba(customers), classified.output.predict_proba(customers)
    )


def test_saving_a_loaded_result_gives_the_same_files(saved, tmp_path):
    kdplan.load_result(saved).save(tmp_path)
    names = ["report.html", "workflow.svg", "pipeline.py", "domain.pddl", "problem.pddl"]
    assert [contents(tmp_path)[name] for name in names] == [contents(saved)[name] for name in names]


def test_unified_planning_reads_the_saved_pddl(subgroups, tmp_path):
    from unified_planning.io import PDDLReader

    subgroups.save(tmp_path)
    problem = PDDLReader().parse_problem(tmp_path / "domain.pddl", tmp_path / "problem.pddl")
    actions = {action.name.lower() for action in problem.actions}
    assert {step.algorithm.lower() for step in subgroups.abstract.steps} <= actions


@pytest.mark.parametrize("goal", ["AssociationRuleSet", "FrequentItemsets", "SubgroupSet"])
def test_patterns_come_back_and_are_written_as_csv(goal, customers, tmp_path):
    result = kdplan.run(kdplan.read(customers, target="churned", drop="last_comment"), goal)
    result.save(tmp_path)
    assert len(result.output)
    pd.testing.assert_frame_equal(kdplan.load_result(tmp_path).output, result.output)
    assert list(pd.read_csv(tmp_path / "output.csv")["rule"]) == list(result.output["rule"])


def test_several_goals_come_back(few, tmp_path):
    goals = ["ClassificationRuleSet", "Evaluation", "SubgroupSet"]
    result = kdplan.run(few, goals, target="churned", folds=2, max_evaluations=1)
    result.save(tmp_path)
    rules, evaluation, subgroups = kdplan.load_result(tmp_path).outputs
    assert str(rules) == str(result.outputs[0])
    assert np.array_equal(rules.predict(few), result.outputs[0].predict(few))
    assert evaluation.scores == result.outputs[1].scores
    pd.testing.assert_frame_equal(subgroups, result.outputs[2])


@pytest.mark.parametrize(
    "value",
    [
        pd.DataFrame({0: [1.5, None], "b": [("x",), ()], "c": pd.Categorical(["u", None])}, [5, 3]),
        pd.DataFrame({"t": pd.date_range("2020", periods=2, tz="UTC"), "mixed": [1, "a"]}),
        pd.DataFrame({"rule": pd.array([], dtype="str")}),
        pd.Series([True, False], name=3),
        pd.Index(["a", "b"]),
    ],
)
def test_pandas_values_pass_through_skops(value):
    (back,) = loads(dumps({"deep": [value]}), (), "")["deep"]
    getattr(pd.testing, f"assert_{type(value).__name__.lower().removeprefix('data')}_equal")(
        back, value
    )


def structure(rng, depth):
    """Return nested values, often many of one kind, and some of them twice."""
    plain = [None, True, 1, 1.0, -0.0, float("nan"), 10**30, "é\ud800", "1", b"1", date(2020, 1, 2)]
    plain += [np.int8(rng.randrange(9)), np.float32(0.1), np.bool_(True), np.zeros((0, 2))]
    plain += [np.full((2, rng.randrange(3)), rng.random(), order=rng.choice("CF")), np.array(2)]
    plain += [Column(str(rng.random()), "numbers", strays=("a",) * rng.randrange(3))]
    if not depth:
        return rng.choice(plain)
    seeds = [rng.randrange(4) for _ in range(rng.choice([0, 2, 12]))]
    items = [structure(Random(seed), depth - 1) for seed in seeds]
    items += items[:1]
    return rng.choice(
        [
            *(items, items, tuple(items), np.fromiter(items, object), Source(items, 1)),
            *(dict(enumerate(items)), {f"k{i}": item for i, item in enumerate(items)}),
            Ridge(alpha=items),
        ]
    )


def spelled(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.flags.f_contiguous, [*map(spelled, value.flat)]
    if isinstance(value, Ridge | dict):
        return type(value), spelled([*getattr(value, "__dict__", value).items()])
    return type(value), [*map(spelled, value)] if isinstance(value, list | tuple) else repr(value)


def test_nested_values_come_back_with_their_types():
    values = [structure(Random(seed), seed % 3 + 1) for seed in range(60)]
    assert spelled(loads(dumps(values), (), "")) == spelled(values)


class Summing:
    """Reads its state as it is rebuilt."""

    def __init__(self):
        self.terms = list(range(50))

    def __setstate__(self, state):
        self.total = sum(state["terms"])


def test_a_class_that_reads_its_state_gets_it_as_it_was():
    assert loads(dumps(Summing()), Summing, "").total == 1225


def test_a_forest_comes_back_from_a_file_whose_parts_do_not_grow_with_it():
    X = np.random.default_rng(0).random((30, 3))
    forests = [RandomForestRegressor(size).fit(X, X[:, 0]) for size in (10, 40)]
    few, many = map(dumps, forests)
    assert np.array_equal(loads(many, (), "").predict(X), forests[1].predict(X))
    assert len(ZipFile(io.BytesIO(many)).namelist()) == len(ZipFile(io.BytesIO(few)).namelist())


def test_keys_of_any_type_come_back(subgroups, tmp_path):
    kept = [{True: 1, False: 2}, {(1, "a"): {1: 0, "1": date(2020, 1, 2)}}, Counter([True, False])]
    replace(subgroups, outputs=(kept,)).save(tmp_path)
    assert repr(kdplan.load_result(tmp_path).output) == repr(kept)


def test_a_target_that_hardly_varies_can_be_plotted_and_saved(tmp_path):
    table = pd.DataFrame({"x": np.arange(40) % 7, "y": 1e15 + np.arange(40) % 2})
    kdplan.run(table, "Regressor", target="y", folds=2, max_evaluations=1).save(tmp_path)
    assert len(kdplan.load_result(tmp_path).plots) == 2


@pytest.mark.filterwarnings("ignore")
def test_every_estimator_of_the_catalogue_needs_only_trusted_types(few, caplog):
    data = kdplan.read(few, target="plan").take(range(40))
    features = data.features.fillna({"age": 40, "data_used_gb": 5})
    fitted, tables = [], []
    for algorithm in kdplan.load_ontology().catalogue.algorithms:
        settings = {p.keyword: p.default for p in algorithm.parameters if p.default is not None}
        settings |= {"n_estimators": 2} if "n_estimators" in settings else {}
        operator = registry.build(
            algorithm.value("operator"), settings, transforms=algorithm.is_a("Transformation")
        )
        if isinstance(operator, Wrapped):
            kind = local_name(algorithm.value("worksOn") or "numbers")
            target = (
                features["age"]
                if isinstance(operator, Regressor)
                else data.target.astype("category")
            )
            tables.append(Table(features[data.schema.names(kind)], target))
            operator.fit(tables[-1], context=Context())
            fitted.append(operator)
    assert len(fitted) > 70
    loaded = loads(dumps(fitted), (), "")
    for operator, twin, table in zip(fitted, loaded, tables, strict=True):
        if operator.predicts:
            np.testing.assert_equal(twin.apply(table), operator.apply(table))
    assert "trusted" not in caplog.text


def test_a_registered_class_is_trusted_only_while_registered(few, tmp_path, monkeypatch):
    registry.implementations()
    with monkeypatch.context() as patch:
        patch.setitem(registry._registered, "mean_of_some", MeanOfSome)
        swap = {
            "use": ["RandomForestRegressor"],
            "operators": {"RandomForestRegressor": "mean_of_some"},
        }
        result = kdplan.run(few, "Regressor", target="monthly_fee", folds=0, **swap)
        result.save(tmp_path)
        expected = pd.read_csv(few)["monthly_fee"][:7].mean()
        assert kdplan.load_result(tmp_path).output.predict(few)[0] == pytest.approx(expected)
    with pytest.raises(StorageError, match=r"does not trust: .*MeanOfSome.*register them"):
        kdplan.load_result(tmp_path)


def test_a_type_off_the_list_is_not_built_unless_trusted(subgroups, tmp_path, caplog):
    replace(subgroups, outputs=(Stranger(),)).save(tmp_path)
    assert "trusted=" in caplog.text
    before = Stranger.built
    with pytest.raises(StorageError, match=r"does not trust: .*Stranger"):
        kdplan.load_result(tmp_path)
    assert Stranger.built == before
    assert isinstance(kdplan.load_result(tmp_path, trusted=[Stranger]).output, Stranger)


def test_what_cannot_be_stored_is_refused_and_the_earlier_save_stays(subgroups, folder):
    before = contents(folder)
    with pytest.raises(StorageError, match="no lambdas"):
        replace(subgroups, outputs=(lambda: 0,)).save(folder)
    assert contents(folder) == before


@pytest.mark.parametrize(("function", "call"), [("fsync", 3), ("replace", 4), ("replace", 9)])
def test_a_failed_save_leaves_the_earlier_one_whole(subgroups, folder, monkeypatch, function, call):
    before, real, calls = contents(folder), getattr(os, function), iter(range(1, 99))

    def failing(*args):
        if next(calls) == call:
            raise OSError(28, "No space left on device")
        return real(*args)

    monkeypatch.setattr(os, function, failing)
    with pytest.raises(StorageError, match="No space left on device"):
        subgroups.save(folder)
    assert contents(folder) == before


def test_a_save_that_is_killed_leaves_the_earlier_result_loadable(classified, folder):
    code = (
        "import os, sys, pathlib; from kdplan.execution.storage.folder import write_folder\n"
        "real = os.replace\n"
        "os.replace = lambda a, b: os._exit(9) if b.name == 'kdplan.json' else real(a, b)\n"
        "write_folder(pathlib.Path(sys.argv[1]), b'new model', {'report.html': 'new'}, {})"
    )
    assert subprocess.run([sys.executable, "-c", code, folder]).returncode == 9
    assert kdplan.load_result(folder).scores == classified.scores


def test_a_new_save_replaces_only_what_kdplan_wrote(subgroups, folder, caplog):
    own = {"notes.txt": b"mine", "output.csv": b"a,b\n", "pipeline.py": b"# edited\n"}
    for name, content in own.items():
        (folder / name).write_bytes(content)
    for _ in range(2):
        subgroups.save(folder)
    assert own.items() <= contents(folder).items()
    assert set(contents(folder)) - set(own) == {
        *("annotation.ttl", "domain.pddl", "problem.pddl", "report.html", "workflow.svg"),
        *("kdplan.json", model_file(folder).name, "output-2.csv", "pipeline-2.py"),
    }
    assert "pipeline-2.py" in caplog.text
    assert kdplan.load_result(folder).workflow == subgroups.workflow


def test_a_folder_that_cannot_take_a_result_is_left_alone(subgroups, tmp_path):
    (tmp_path / "kdplan.json").write_text('{"mine": 1}')
    with pytest.raises(StorageError, match="not the manifest of a result"):
        subgroups.save(tmp_path)
    with pytest.raises(StorageError, match="Cannot save to"):
        subgroups.save(tmp_path / "kdplan.json")
    assert contents(tmp_path) == {"kdplan.json": b'{"mine": 1}'}


@pytest.fixture
def upgrade(monkeypatch):
    return lambda: monkeypatch.setattr("kdplan.execution.storage.version", lambda library: "99")


def test_a_model_that_predicts_as_before_loads_quietly_under_other_versions(
    classified, saved, few, upgrade, monkeypatch, recwarn
):
    upgrade()
    monkeypatch.setattr("sklearn.base.__version__", "99")
    loaded = kdplan.load_result(saved)
    assert np.array_equal(loaded.output.predict(few), classified.output.predict(few))
    assert not recwarn.list


@pytest.mark.parametrize(
    ("changed", "method", "new", "cause"),
    [
        (StandardScaler, "transform", lambda old: lambda *a: old(*a) * 1.01, "other answers"),
        (OneHotEncoder, "transform", lambda old: lambda *a: old(*a) * 0, "other answers"),
        (TfidfVectorizer, "transform", lambda old: lambda *a: old(*a) * 2, "other answers"),
        (Ridge, "predict", lambda old: lambda self, X: self.new_, "fails.*no attribute 'new_'"),
    ],
)
def test_a_model_that_other_versions_change_is_refused_but_can_be_read(
    ridge, upgrade, monkeypatch, changed, method, new, cause
):
    upgrade()
    monkeypatch.setattr(changed, method, new(getattr(changed, method)))
    with pytest.raises(StorageError, match=f"{cause}.*Install scikit-learn=={sklearn.__version__}"):
        kdplan.load_result(ridge)
    assert kdplan.load_result(ridge, verify=False).workflow.steps


@pytest.fixture(scope="module")
def ridge(few, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ridge")
    use = ["Ridge", "StandardScaler", "OneHotEncoder"]
    kdplan.run(few, "Regressor", target="monthly_fee", use=use, folds=0).save(folder)
    return folder


def test_the_test_rows_hold_known_categories_and_no_number_of_the_data(ridge, few):
    rows = pd.DataFrame(kdplan.load_result(ridge).probes[0].rows)
    assert set(rows["plan"].dropna()) == set(pd.read_csv(few)["plan"])
    for name, made_up in rows.select_dtypes("number").items():
        assert made_up.count()
        assert not made_up.dropna().isin(pd.read_csv(few)[name]).any()


@pytest.mark.parametrize("form", ["sparse", "related"])
def test_models_of_other_tables_are_tested_too(form, upgrade, monkeypatch, tmp_path):
    x = np.arange(40.0) % 7
    if form == "sparse":
        data = kdplan.read(csr_array(np.column_stack([x, x > 3])), target=x * 1.5)
    else:
        tables = {"a": pd.DataFrame({"id": range(40), "y": x * 1.5})}
        tables["b"] = pd.DataFrame({"a": np.arange(80) // 2, "x": x.repeat(2) + 0.5})
        data = kdplan.read(tables, keys={"a": "id", "b.a": "a.id"}, target="a.y")
    kdplan.run(data, "Regressor", use=["Ridge"], folds=0).save(tmp_path)
    upgrade()
    kdplan.load_result(tmp_path)
    monkeypatch.setattr(Ridge, "predict", lambda self, X: np.full(X.shape[0], self.intercept_))
    with pytest.raises(StorageError, match="other answers"):
        kdplan.load_result(tmp_path)


def test_a_model_that_cannot_be_tested_loads_with_a_warning(subgroups, upgrade, tmp_path):
    replace(subgroups, outputs=(Ridge(),)).save(tmp_path)
    upgrade()
    with pytest.warns(UserWarning, match="cannot be tested"):
        kdplan.load_result(tmp_path)


def with_other_model(folder):
    model_file(folder).write_bytes(b"not a zip file")
    edit_manifest(folder, files={model_file(folder).name: sha256(b"not a zip file").hexdigest()})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda folder: os.truncate(model_file(folder), 900),
            r"skops is damaged: it was cut short",
        ),
        (lambda folder: model_file(folder).unlink(), "Cannot read the model.*No such file"),
        (lambda folder: os.truncate(folder / "kdplan.json", 90), r"kdplan\.json is damaged"),
        (lambda folder: (folder / "kdplan.json").unlink(), r"it has no kdplan\.json"),
        (lambda folder: edit_manifest(folder, version=2), "newer kdplan, in format 2"),
        (lambda folder: edit_manifest(folder, model="../x", files={"../x": ""}), "is damaged"),
        (with_other_model, "Cannot load the model.*not a zip file"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_a_damaged_save_names_the_cause(folder, damage, message):
    damage(folder)
    with pytest.raises(StorageError, match=message):
        kdplan.load_result(folder)


def test_csv_disarms_formulas_and_keeps_numbers():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1", "\r=1", "-inf"]
    harmless = ["-3", "+1.5e3", "-", "+", "a=b", 'x,"y"', "größe", "1-2"]
    frame = pd.DataFrame({"=f": formulas, "h": pd.Categorical(harmless), "n": -0.1 - 0.2})
    header, *rows = csv.reader(io.StringIO(to_csv(frame), newline=""))
    assert header == ["'=f", "h", "n"]
    assert [row[0] for row in rows] == ["'" + text.replace("\r", "\n") for text in formulas]
    assert [row[1] for row in rows] == harmless
    assert {float(row[2]) for row in rows} == {-0.1 - 0.2}
