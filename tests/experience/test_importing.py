import csv
import math
import shutil
from collections import defaultdict

import pandas as pd
import pytest
from scipy import stats

from kdplan import DataError


def data_rows(path):
    lines = path.read_text().partition("@DATA")[2].splitlines()
    return list(csv.reader(line for line in lines if line.strip() and line[0] != "%"))


def test_ranks_on_openml_weka_agree_with_scipy_and_with_counting(experience, shared_data):
    folder = shared_data / "meta" / "aslib_OPENML-WEKA-2017"
    assert experience.import_aslib(folder) == 3150
    scores = defaultdict(dict)
    for instance, _, algorithm, accuracy, _ in data_rows(folder / "algorithm_runs.arff"):
        scores[instance][algorithm] = float(accuracy)
    counted = defaultdict(float)
    for row in scores.values():
        for algorithm, own in row.items():
            others = list(row.values())
            rank = sum(x > own for x in others) + (others.count(own) + 1) / 2
            counted[algorithm] += rank / len(scores)

    ranks = experience.ranks()
    assert dict(ranks.table[["learner", "rank"]].values) == pytest.approx(counted)
    expected = stats.friedmanchisquare(*pd.DataFrame(scores).to_numpy())
    assert ranks.statistics["friedman"] == pytest.approx(expected.statistic)
    assert ranks.statistics["p_value"] == pytest.approx(expected.pvalue, rel=1e-9, abs=0)
    assert ranks.table["predictive_accuracy"].max() == pytest.approx(0.8557, abs=5e-5)
    # Demšar (2006), table 5a.
    for k, alpha, q in ((2, 0.05, 1.960), (10, 0.05, 3.164), (5, 0.1, 2.459)):
        few = experience.ranks(learners=list(counted)[:k], alpha=alpha).statistics
        critical = q * math.sqrt(k * (k + 1) / (6 * 105))
        assert few["critical_difference"] == pytest.approx(critical, rel=3e-4)


def test_a_runtime_scenario_keeps_its_failures(local, shared_data):
    folder = shared_data / "meta" / "aslib_SAT11-HAND"
    assert local.import_aslib(folder) == 4440
    runs = local.runs()
    par10 = runs["runtime"].where(runs["status"] == "ok", 50_000)
    assert par10.groupby(runs["learner"]).mean().min() == pytest.approx(25589.2688)
    assert par10.groupby(runs["dataset"]).min().mean() == pytest.approx(13360.6639)
    assert set(runs["status"]) == {"ok", "timeout"}


@pytest.fixture
def curves(shared_data, tmp_path):
    table = pd.read_csv(shared_data / "meta" / "lcdb" / "accuracy_mean_curves.csv.gz", nrows=700)
    shutil.copy(shared_data / "meta" / "lcdb" / "datasets.csv", tmp_path)
    table.to_csv(tmp_path / "accuracy_mean_curves.csv.gz", index=False)
    return table


def test_lcdb_gives_its_curves_back(experience, curves, tmp_path):
    assert [experience.import_lcdb(tmp_path), experience.import_lcdb(tmp_path)] == [700, 0]
    found = experience.learning_curves("kr-vs-kp (3)").table
    expected = curves.query("openmlid == 3").sort_values(["learner", "size_train"])
    assert found["accuracy"].tolist() == pytest.approx(expected["score_test_mean"].tolist())
    assert found["seconds"].tolist() == pytest.approx(expected["traintime_mean"].tolist())
    assert found["train_rows"].tolist() == expected["size_train"].tolist()
    sizes = experience.datasets().set_index("dataset").loc["kr-vs-kp (3)"]
    assert sizes[["rows", "columns", "classes"]].tolist() == [3196, 36, 2]


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda table: table.drop(columns="n_runs"), "no column 'n_runs'"),
        (lambda table: pd.concat([table, table[:1]]), "repeats a point"),
        (lambda table: table.assign(size_train=0.5), "a whole number"),
        (lambda table: table.replace({"score_test_mean": {0.69177: "high"}}), "holds 'high'"),
    ],
)
def test_faulty_curves_add_nothing(spoil, advice, local, curves, tmp_path):
    spoil(curves).to_csv(tmp_path / "curves.csv", index=False)
    with pytest.raises(DataError, match=advice):
        local.import_lcdb(tmp_path / "curves.csv")
    assert local.runs().empty


def test_a_folder_that_is_no_scenario_is_refused(local, tmp_path):
    with pytest.raises(DataError, match=r"description\.txt"):
        local.import_aslib(tmp_path)
    (tmp_path / "description.txt").write_text("My notes.")
    with pytest.raises(DataError, match="does not describe an ASlib scenario"):
        local.import_aslib(tmp_path)
