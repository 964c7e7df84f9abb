import json
import re
import xml.etree.ElementTree as ET
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdflib import Graph

import kdplan
from kdplan import TaskError
from kdplan.cli import main
from kdplan.expressions import KD
from kdplan.profiling import decompose
from tests.output.pages import images

from .handmade import chain, data, numbered, run


def drawn(analysis):
    """Return the texts in the plot that a notebook shows."""
    (svg,) = images(analysis._repr_html_())
    return "".join(ET.fromstring(svg).itertext())


def test_ranks_take_the_best_workflow_and_put_failures_last(experience):
    experience.record(
        *(run("d1", chain("A", C=1), score, seed=seed) for seed, score in enumerate([0.2, 1.0])),
        run("d1", chain("A", C=2), 0.7),
        run("d1", chain("A", C=3), status="error", error="No."),
        run("d1", "B", 0.8),
        run("d1", "C", 0.1),
        run("d1", "C", 0.99, sample=10),
        run("d2", chain("A", C=1), 0.5),
        run("d2", "B", status="timeout"),
        run("d2", "C", 0.5),
        run("d3", "B", 0.5),
        run("d1", "Rare", 1.0),
    )
    ranks = experience.ranks()
    assert ranks.table[["learner", "rank", "failures"]].values.tolist() == [
        ["A", 1.75, 0],
        ["B", 2.0, 1],
        ["C", 2.25, 0],
    ]
    assert "'Rare'" in ranks.notes[0] and "1 of the datasets" in ranks.notes[1]
    assert experience.ranks(learners=["B", "Rare"]).table["learner"].tolist() == ["Rare", "B"]
    by_workflow = experience.ranks(by="workflow", datasets="d1").table["workflow"]
    assert by_workflow.tolist() == ["Rare", "B", "A(C=2)", "A(C=1)", "C", "A(C=3)"]


def test_a_loss_ranks_low_first_and_names_stay_text(local):
    names = ["_$\\nonsense$", "<script>"]
    local.record(
        *(run("d", n, scores={"rmse": i}, sample=s) for i, n in enumerate(names) for s in (None, 5))
    )
    ranks = local.ranks()
    assert ranks.table["learner"].tolist() == names and not ranks.table["behind_best"].any()
    for analysis in (ranks, local.learning_curves()):
        assert "<script>" not in analysis._repr_html_()
        assert all(name in drawn(analysis) for name in names)


def test_a_plot_is_saved_in_a_new_folder_or_refused_with_the_cause(local, tmp_path):
    local.record(run("d", "A", 0.5), run("d", "B", 0.6))
    ranks = local.ranks()
    figure = ranks.plot(tmp_path / "new" / "ranks.png")
    assert (tmp_path / "new" / "ranks.png").read_bytes().startswith(b"\x89PNG")
    assert ranks.title in images(figure._repr_html_())[0]
    with pytest.raises(kdplan.StorageError, match=r"\.png, \.svg or \.pdf"):
        ranks.plot(tmp_path / "ranks")
    with pytest.raises(kdplan.StorageError, match="Choose another place"):
        ranks.plot(tmp_path / "new" / "ranks.png" / "inside.svg")


def test_a_parameters_effect_is_the_mean_by_dataset_and_value(experience):
    rows = pd.DataFrame(product("xy", [0.01, 1, 100.0], [1, 2]), columns=["dataset", "gamma", "C"])
    rows["score"] = np.random.default_rng(0).random(len(rows))
    experience.record(
        *(
            run(
                data(r.dataset, columns=7),
                chain("SVC", gamma=r.gamma, C=r.C, kernel=f"k{r.C}"),
                r.score,
            )
            for r in rows.itertuples()
        ),
        run("x", chain("Other", gamma=1), 0.0),
        run("x", chain("SVC", gamma=1), 0.0, sample=5),
    )
    effect = experience.parameter_effect("SVC", "gamma")
    expected = rows.groupby(["dataset", "gamma"])["score"].mean()
    np.testing.assert_allclose(effect.table["accuracy"], expected)
    assert "x (7 columns)" in drawn(effect)
    assert "k2" in drawn(experience.parameter_effect("SVC", "kernel"))
    with pytest.raises(TaskError, match="Did you mean gamma"):
        experience.parameter_effect("SVC", "gama")


def test_a_steps_effect_comes_from_matched_pairs_only(experience):
    experience.record(
        run("x", chain("PCA", "SVC", C=1), 0.9),
        run("x", chain("SVC", C=1), 0.8),
        run("x", chain("Scale", "PCA", "SVC", C=1), 0.7),
        run("x", chain("Scale", "SVC", C=1), 0.4),
        run("x", chain("PCA", "SVC", C=2), 0.0),
        run("y", chain("SVC", C=2), 1.0),
        run("y", chain("PCA", "Tree"), 0.5),
        run("y", chain("Tree"), 0.6),
    )
    effect = experience.preprocessing_effect("PCA")
    assert effect.table.round(9).values.tolist() == [
        ["x", "SVC", 0.8, 0.6, 0.2, 2],
        ["y", "Tree", 0.5, 0.6, -0.1, 1],
    ]
    assert (effect.statistics["better"], effect.statistics["worse"]) == (1, 1)
    assert "with PCA" in drawn(effect)
    swapped = experience.preprocessing_effect("PCA", instead_of="Scale").table
    assert swapped.round(9).values.tolist() == [["x", "SVC", 0.9, 0.4, 0.5, 1]]
    with pytest.raises(TaskError, match="Run both"):
        experience.preprocessing_effect("Tree")


def test_bias_shares_come_from_the_largest_sample_and_are_grouped_by_size(experience):
    def split(name, rows, sample, bias):
        scores = {"bias": bias, "variance": 1 - bias}
        return run(data(name, rows=rows), "Tree", scores=scores, sample=sample)

    experience.record(
        split("a", 110, 20, 0.9),
        split("a", 110, 40, 0.2),
        split("b", 150, 60, 0.4),
        split("c", 5000, 900, 0.8),
        run(data("flawless", rows=100), "Tree", scores={"bias": 0, "variance": 0}, sample=9),
    )
    profile = experience.bias_variance()
    assert profile.table.round(9).values.tolist() == [["Tree", 130, 2, 0.3], ["Tree", 5000, 1, 0.8]]
    assert "Tree" in drawn(profile)
    with pytest.raises(TaskError, match="Name one dataset"):
        experience.learning_curves(metric="bias")
    assert experience.learning_curves("a", "bias").table["bias"].tolist() == [0.9, 0.2]


def test_the_tree_finds_a_planted_rule_and_owns_up_to_noise(experience):
    random = np.random.default_rng(0)
    for i in range(60):
        classes = 2 + i % 6
        dataset = data(f"d{i}", classes=classes, noise=random.random() if i % 9 else np.nan)
        scores = {
            "J48": 0.9 if classes > 4 else 0.701,
            "OneR": 0.7,
            "Coin": 0.7 + (-1) ** (i // 6) / 5,
        }
        experience.record(*(run(dataset, name, score) for name, score in scores.items()))
    tree = experience.when_beats("J48", "OneR")
    assert tree.table.values.tolist() == [
        ["classes <= 4.5", "draw", 0, 30, 0],
        ["classes > 4.5", "J48", 30, 0, 0],
    ]
    assert tree.statistics["accuracy"] == 1 and not tree.notes and "J48 wins" in drawn(tree)
    noise = experience.when_beats("Coin", "OneR")
    assert noise.statistics["accuracy"] < 0.7 and noise.notes


@pytest.mark.parametrize(
    "call",
    [
        lambda e: e.ranks(),
        lambda e: e.ranks("acuracy"),
        lambda e: e.parameter_effect("SVC", "gamma"),
        lambda e: e.preprocessing_effect("StandardScaler"),
        lambda e: e.learning_curves(),
        lambda e: e.bias_variance(),
        lambda e: e.when_beats("SVC", "Tree"),
        lambda e: e.costs((100, 4), datasets=[]),
    ],
)
def test_too_few_runs_get_a_message(call, local):
    for _ in ("empty", "one run"):
        with pytest.raises(TaskError):
            call(local)
        local.record(numbered(0))


@pytest.mark.parametrize("wrong", ["0.05", None, -1])
def test_a_level_or_margin_that_is_no_number_in_range_is_refused(local, wrong):
    local.record(run("d", "A", 0.5), run("d", "B", 0.6))
    with pytest.raises(TaskError, match="alpha must be"):
        local.ranks(alpha=wrong)
    with pytest.raises(TaskError, match="a margin from 0"):
        local.when_beats("A", "B", margin=wrong)


def test_the_decomposition_is_kohavi_and_wolperts():
    random = np.random.default_rng(0)
    truth, predicted = random.integers(3, size=50), random.integers(3, size=(8, 50))
    shares = np.eye(3)[predicted].mean(axis=0)
    correction = (shares * (1 - shares)).sum(axis=1).mean() / 2 / 7
    bias = ((np.eye(3)[truth] - shares) ** 2).sum(axis=1).mean() / 2 - correction
    variance = (1 - (shares**2).sum(axis=1)).mean() / 2 + correction
    assert decompose(truth, predicted, True) == pytest.approx({"bias": bias, "variance": variance})
    off_by_two = truth + 2 + random.normal(scale=3, size=(400, 50))
    assert decompose(truth, off_by_two, False) == pytest.approx(
        {"bias": 4, "variance": 9}, rel=0.05
    )


def test_profiles_show_a_tree_varies_and_a_line_is_biased(local):
    x = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    dataset = kdplan.read(x, target=np.where(np.hypot(*x.T) < 0.6, "in", "out"))
    for learner in ("DecisionTreeClassifier", "LogisticRegression"):
        workflow = kdplan.Task([dataset], "Classifier", use=[learner]).plan()
        points = kdplan.profile(dataset, workflow, experience=local, repeats=3)
        assert points["train_rows"].tolist() == [20, 40, 80, 160, 320]
        halves = points[:-1]
        np.testing.assert_allclose(halves["bias"] + halves["variance"], 1 - halves["accuracy"])
    recorded = local.runs()
    assert kdplan.profile(dataset, workflow, experience=local, repeats=3).equals(points)
    assert local.runs().equals(recorded)
    curves = local.learning_curves().table.set_index(["learner", "train_rows"])["accuracy"]
    assert curves["DecisionTreeClassifier", 320] > curves["DecisionTreeClassifier", 20] + 0.1
    shares = local.bias_variance().table.set_index("learner")["bias_share"]
    assert shares["LogisticRegression"] > 0.9 > 0.7 > shares["DecisionTreeClassifier"]
    for wrong in ({"sizes": [321]}, {"sizes": 50}, {"repeats": 1}, {"random_state": -1}):
        with pytest.raises(TaskError, match="must be"):
            kdplan.profile(dataset, workflow, experience=local, **wrong)


def test_estimates_follow_each_algorithms_law_and_steer_the_planner(experience):
    laws = {"SVC": lambda n: 1e-7 * n**2, "RandomForestClassifier": lambda n: 1e-3 * n}
    for rows, (name, law) in product([250 * 2**k for k in range(9)], laws.items()):
        times = {"seconds": 5 * law(rows), "step_seconds": (0.001, law(rows))}
        dataset = data(f"d{rows}", rows=rows, columns=10)
        experience.record(run(dataset, chain("StandardScaler", name), 0.5, **times))
    table = "ClassificationTable and " + " and ".join(
        f"{facet} value Absent" for facet in ("categories", "dates", "text")
    )
    experience.record(run(dataset, chain("MeanImputer", "SVC"), 0.5, seconds=1e6))
    for rows, quickest in ((1500, "SVC"), (50_000, "RandomForestClassifier")):
        estimated = experience.run_times((rows, 10)).set_index("algorithm")["seconds"]
        assert estimated[list(laws)].tolist() == pytest.approx(
            [law(rows) for law in laws.values()], rel=0.3
        )
        workflow = kdplan.Task([table], "Classifier", costs=experience.costs((rows, 10))).plan()
        assert workflow.steps[-1].algorithm == quickest


def test_sparql_over_the_export_agrees_with_sql(experience):
    experience.record(*map(numbered, range(6)), run('a "b" <c>', "outside tool", 0.25))
    experience.rate(numbered(1).setup.key, 4, "Good.", user="lab")
    graph = Graph().parse(data=experience.to_rdf().serialize(format="turtle"))
    found = graph.query(
        """PREFIX kd: <urn:kdplan:kd#> PREFIX mls: <http://www.w3.org/ns/mls#>
        SELECT ?name ?c ?score WHERE {
          ?run a kd:Run ; mls:hasInput/rdfs:label ?name ; mls:executes/kd:hasStep ?svc .
          ?svc a kd:SVC ; kd:hasSetting/mls:hasValue ?c ; kd:input/^kd:output/a kd:StandardScaler .
          ?run mls:hasOutput/mls:hasValue ?score }"""
    )
    expected = experience.query(
        """SELECT d.name, p.number, s.value FROM runs r JOIN datasets d ON d.id = r.dataset_id
        JOIN parameters p ON p.workflow_id = r.workflow_id JOIN scores s ON s.run_id = r.id"""
    )
    assert sorted([str(n), int(c), float(s)] for n, c, s in found) == sorted(
        expected.values.tolist()
    )
    assert len(expected) == 6 and "Good." in map(str, graph.objects())
    declared = set()
    for path in (Path(__file__).parents[2] / "ontologies").glob("*.ttl"):
        declared.update(re.findall(r"(?m)^kd:(\w+) a owl:\w+Property", path.read_text()))
    assert {p.removeprefix(KD) for p in graph.predicates() if p.startswith(KD)} <= declared
    assert "table0" not in map(str, experience.to_rdf(datasets="table1").objects())


def test_history_lists_compares_and_ranks(experience, place, capsys, tmp_path):
    def history(*arguments):
        assert main(["history", place, *arguments]) == 0
        return capsys.readouterr().out

    assert history() == "No runs.\n" and json.loads(history("--json")) == []
    experience.record(numbered(0), numbered(5), run("table0", "\x1b[2J", error="It broke."))
    listing = history()
    assert "It broke." in listing and "0.500" in listing and "\x1b" not in listing
    assert [row["seed"] for row in json.loads(history("--json", "--learner", "SVC"))] == [5, 0]
    assert len(json.loads(history("--json", "--limit", "1"))) == 1
    names = [numbered(n).setup.key[:12] for n in (0, 5)]
    compared = json.loads(history("--json", "--compare", *names))
    assert [compared[name]["SVC.C"] for name in names] == [0, 5]
    assert "numpy version" in history("--compare", names[0][:6], names[1])
    assert json.loads(history("--ranks", "--json"))["ranks"][0]["learner"] == "SVC"
    assert main(["history", str(tmp_path / "typo.db")]) == 1 and not (tmp_path / "typo.db").exists()
