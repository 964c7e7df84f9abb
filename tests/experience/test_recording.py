import copy
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import kdplan
from kdplan import Experience, StorageError, TaskError
from kdplan.execution.metrics import METRICS
from kdplan.experience import schema
from kdplan.experience.data import describe_data
from kdplan.experience.records import HIGHER_IS_BETTER, Fold, Run, Setup

from .handmade import chain, numbered, run

HERE = Path(__file__).parent
PEOPLE = pd.DataFrame(
    {"town": ["Zwolle", "Quimper"] * 10, "pay": np.arange(20) + 71234.5625, "y": [*"ab"] * 10}
)


def described(frame=PEOPLE, **options):
    return describe_data([kdplan.read(frame, **{"target": "y"} | options)])


def contents(experience):
    tables = {}
    for table in schema.CONTENT:
        rows = experience.query(f"SELECT * FROM {table.name}")
        rows = rows.drop(columns=["finished", "given", "content"], errors="ignore")
        tables[table.name] = sorted(rows.astype(object).where(rows.notna(), None).values.tolist())
    return tables


def test_a_run_comes_back_exactly(experience):
    predictions = np.arange(5), None, np.random.default_rng(0).random((5, 2))
    made = Run(
        setup=Setup(
            data=described(), workflow=chain("PCA", "SVC", C=np.float64(0.1)), seed=2**32 - 1
        ),
        scores={"accuracy": np.float64(1 / 3), "log_loss": 1e-300},
        folds=(Fold({"accuracy": 0.25}, 0.5, np.int64(16), 4), Fold({}, 0.25, 18, 2)),
        seconds=0.75,
        step_seconds=(0.1, 0.2),
        predictions=predictions,
        notes=("größe\0",),
    )
    assert experience.find(made.setup) is None
    experience.record(made)
    found = copy.deepcopy(experience).find(made.setup)
    for name in (
        "scores",
        "folds",
        "seconds",
        "step_seconds",
        "notes",
        "user",
        "finished",
        "status",
    ):
        assert getattr(found, name) == getattr(made, name)
    np.testing.assert_equal(found.predictions, predictions)
    assert experience.runs()["train_rows"].tolist() == [17]


def test_whatever_decides_the_outcome_changes_the_key():
    base = Setup(data=described(), workflow=chain("PCA", "SVC", C=1))
    edited = PEOPLE.copy()
    edited.loc[3, "pay"] += 1e-9
    frames = (
        edited,
        PEOPLE[::-1],
        PEOPLE.rename(columns={"pay": "wage"}),
        PEOPLE.assign(y=[*"ba"] * 10),
    )
    changes = [{"data": described(frame)} for frame in frames] + [
        {"data": described(target="town")},
        {"data": described(groups=np.arange(20) // 2)},
        {"workflow": chain("PCA", "SVC", C=1.0)},
        {"workflow": chain("SVC", C=1)},
        {"split": "3"},
        {"seed": 1},
        {"sample": 10},
        {"versions": {"numpy": "0"}},
        {"code": "edited"},
    ]
    assert len({base.key, *(replace(base, **change).key for change in changes)}) == len(changes) + 1
    assert replace(base, data=described(PEOPLE.copy()), seed=np.int64(0)).key == base.key


def test_sparse_and_other_inputs_have_fingerprints():
    def fingerprint(value):
        return describe_data([value]).fingerprint

    eye = sparse.eye_array(9, format="csr")
    assert fingerprint(kdplan.read(eye)) == fingerprint(kdplan.read(eye.tocsc()))
    assert fingerprint(kdplan.read(eye)) != fingerprint(kdplan.read(eye[::-1]))
    baskets = [kdplan.read([["tea", item]], baskets=True) for item in ("milk", "milk", "rum")]
    assert len(set(map(fingerprint, baskets))) == 2
    assert fingerprint(lambda: 1) != fingerprint(lambda: 2)


def test_the_file_holds_no_cell(tmp_path):
    dataset, pay = described(), PEOPLE["pay"].to_numpy()
    error = "Ridge failed: cannot use Quimper, 'zwolle' or 71234.5625."
    failed = run(dataset, chain("Ridge"), status="error", error=error)
    with Experience(tmp_path / "lab.db") as experience:
        experience.record(failed, run(dataset, "Tree", 1, predictions=(pay,), notes=("Zwolle",)))
        assert experience.runs()["error"].dropna().tolist() == [
            "Ridge failed: cannot use …, … or …."
        ]
        assert experience.find(failed.setup).error == error
    assert [path.name for path in tmp_path.iterdir()] == ["lab.db"]
    stored = (tmp_path / "lab.db").read_bytes()
    for cell in (b"Quimper", b"wolle", b"71234", pay[0].tobytes(), dataset.secret):
        assert cell not in stored


def test_a_success_replaces_a_failure_and_nothing_replaces_it(experience):
    failed = run("d", "A", status="timeout", error="Too slow.")
    for each in (failed, run("d", "A", 0.5), failed, run("d", "A", 0.9)):
        experience.record(each)
    found = experience.find(failed.setup)
    assert (found.status, found.error, found.scores) == ("ok", "", {"accuracy": 0.5})
    experience.record(run("d", "B", error="No."), run("d", "B", 0.25), run("d", "B", 0.75))
    assert experience.runs()[["status", "accuracy"]].values.tolist() == [["ok", 0.25], ["ok", 0.5]]


def test_a_metric_needs_a_direction(local):
    assert all(HIGHER_IS_BETTER[name] == (metric.sign < 0) for name, metric in METRICS.items())
    with pytest.raises(StorageError, match="higher_is_better"):
        local.record(numbered(0), run("d", "A", scores={"profit": 3}))
    assert local.runs().empty and local.datasets().empty


def test_merging_adds_each_run_once_in_either_direction(experience, local, tmp_path):
    experience.record(*map(numbered, range(12)))
    local.record(*map(numbered, range(8, 20)))
    name = numbered(9).setup.key[:12]
    experience.rate(name, 1, user="lab")
    local.rate(name, 5, "Later.", user="lab")
    assert [experience.merge(local), experience.merge(local), local.merge(experience)] == [8, 0, 8]
    assert experience.merge(experience) == 0
    for merged in (experience, local):
        assert len(merged.runs()) == 20
        assert merged.query("SELECT rating FROM feedback")["rating"].tolist() == [5]
        assert merged.find(numbered(19).setup).notes == merged.find(numbered(0).setup).notes != ()
    assert contents(experience) == contents(local)
    with pytest.raises(StorageError, match="no database at"):
        experience.merge(tmp_path / "mistyped.db")
    assert not (tmp_path / "mistyped.db").exists()


def test_queries_read_and_only_read(experience):
    odd = "Robert'); DROP TABLE runs; -- 100% :x"
    experience.record(run(odd, odd, 0.5), numbered(1))
    assert len(experience.runs(datasets=odd, learners=odd)) == 1
    found = experience.query("SELECT name FROM datasets WHERE name = :n AND name LIKE 'R%'", n=odd)
    assert found["name"].tolist() == [odd]
    assert list(experience.query("SELECT seed FROM runs WHERE seed < 0")) == ["seed"]
    for sql in ("DELETE FROM runs", "COMMIT; DROP TABLE scores; COMMIT", "SELEC 1", "SELECT :x"):
        with pytest.raises(TaskError, match="Give one SELECT"):
            experience.query(sql)
    experience.record(numbered(2))
    assert experience.runs()["accuracy"].tolist() == [0.5] * 3


def test_names_that_the_database_lacks_get_advice(local):
    local.record(numbered(0))
    with pytest.raises(TaskError, match="Did you mean table0"):
        local.runs(datasets="table")
    with pytest.raises(TaskError, match="Did you mean SVC"):
        local.runs(learners=["svc"])
    with pytest.raises(TaskError, match="no run called"):
        local.rate("0000", 3)
    with pytest.raises(TaskError, match="from 1 to 5"):
        local.rate(local.runs()["run"][0], 6)


def test_datasets_of_one_name_are_told_apart(local):
    local.record(run(described(), "A", 0.1), run(described(PEOPLE[2:]), "A", 0.2))
    listed = local.datasets().set_index("rows")
    assert local.runs(datasets=listed["dataset"][18])["accuracy"].tolist() == [0.2]
    assert listed.loc[20, ["columns", "classes", "class_entropy"]].tolist() == [2, 2, 1]


def test_a_planned_workflow_is_stored_as_its_dag(experience):
    dataset = kdplan.read(PEOPLE, target="y")
    abstract = kdplan.Task([dataset], "Classifier", use=["SVC", "SigmoidCalibration"]).plan()
    concrete = kdplan.instantiate(abstract, parameters={"SVC": {"C": 7.0}})
    experience.record(run(describe_data([dataset]), concrete, 0.5, abstract=abstract))
    (listed,) = experience.runs().itertuples()
    assert listed.learner == "SVC + SigmoidCalibration" and "SVC(C=7.0)" in listed.workflow
    assert experience.workflow(listed.run) == abstract
    edges = experience.query(
        "SELECT step, port, source_step, source_port FROM edges WHERE step >= 0"
    )
    assert set(edges.itertuples(index=False, name=None)) == {
        (i, port, *source)
        for i, step in enumerate(concrete.steps)
        for port, source in enumerate(step.inputs)
    }


def test_the_file_of_the_first_version_opens_and_has_todays_tables(tmp_path, local):
    shutil.copy(HERE / "version-1.db", tmp_path / "old.db")
    with Experience(tmp_path / "old.db") as old:
        assert old.find(numbered(3).setup).folds == numbered(3).folds
        assert old.find(numbered(3).setup).notes == ("A note.",)
        assert all(contents(old).values())
        sql = "SELECT name, sql FROM sqlite_master ORDER BY name"
        assert old.query(sql).equals(local.query(sql)), "A change of schema needs a migration."


def test_migrations_run_in_order_once_and_all_or_nothing(experience, place, monkeypatch):
    def sql(text):
        return lambda connection: connection.exec_driver_sql(text)

    experience.record(numbered(0))
    add = sql("ALTER TABLE runs ADD COLUMN watts INTEGER DEFAULT 1")
    monkeypatch.setattr(schema, "MIGRATIONS", [add, sql("UPDATE nowhere SET x = 1")])
    with pytest.raises(StorageError):
        Experience(place)
    assert "watts" not in experience.query("SELECT * FROM runs")
    monkeypatch.setattr(schema, "MIGRATIONS", [add, sql("UPDATE runs SET watts = watts + 1")])
    for _ in range(2):
        with Experience(place) as newer:
            assert newer.query(
                "SELECT watts, version FROM runs, kdplan_schema"
            ).values.tolist() == [[2, 3]]
    monkeypatch.undo()
    with pytest.raises(StorageError, match=r"newer kdplan.*Upgrade"):
        Experience(place)


def _sqlite_file(path, sql):
    connection = sqlite3.connect(path)
    connection.executescript(sql)
    connection.close()


@pytest.mark.parametrize("sort", ["byte", "csv", "foreign", "newer", "cut"])
def test_another_file_is_refused_and_left_untouched(sort, tmp_path):
    path, ours = tmp_path / "lab.db", (HERE / "version-1.db").read_bytes()
    start = {"byte": b"\n", "csv": b"a,b\n1,2\n" * 200, "foreign": b"", "cut": ours[:5000]}
    path.write_bytes(start.get(sort, ours))
    if sort in ("foreign", "newer"):
        newer = "UPDATE kdplan_schema SET version = 99"
        _sqlite_file(path, newer if sort == "newer" else "CREATE TABLE runs (x)")
    before = path.read_bytes()
    advice = {"newer": "Upgrade kdplan", "cut": "damaged"}.get(sort, "not an experiment database")
    with pytest.raises(StorageError, match=advice):
        Experience(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_place_that_cannot_be_a_file_is_refused(tmp_path):
    for place in (tmp_path, tmp_path / "absent" / "lab.db"):
        with pytest.raises(StorageError, match="folder that exists"):
            Experience(place)
    for place in ("", ":memory:", "sqlite://", None):
        with pytest.raises(StorageError, match="Give a file's path"):
            Experience(place)


@pytest.mark.parametrize("name", ["a?b#c%20 ü.db", "a@b.db"])
def test_any_file_name_serves(name, tmp_path):
    with Experience(tmp_path / name) as experience:
        experience.record(numbered(0))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_altered_predictions_are_refused(tmp_path):
    with Experience(tmp_path / "lab.db") as lab:
        lab.record(numbered(3))
    _sqlite_file(tmp_path / "lab.db", "UPDATE sealed SET content = zeroblob(length(content))")

    with Experience(tmp_path / "lab.db") as lab, pytest.raises(StorageError, match="altered"):
        lab.find(numbered(3).setup)
