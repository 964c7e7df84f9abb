"""The job-shop plug-in, as installed, against plain loops that share none of its code."""

import csv
import importlib
import itertools
import runpy
import statistics
from pathlib import Path

import numpy as np
import pytest

import kdplan
from kdplan.cli import main

PROJECT = Path(__file__).parents[2] / "examples" / "jobshop"
TWO_JOBS = "2 2\n0 3 1 2\n0 1 1 4\n"


@pytest.fixture
def jobshop(install, use):
    use(install(PROJECT))
    return importlib.import_module("kdplan_jobshop")


@pytest.fixture
def mixed(jobshop):
    """Several sizes in no order, with many ties and some operations that take no time."""
    random, items = np.random.default_rng(0), []
    for _ in range(60):
        jobs, width = random.integers(1, 5, 2)
        routes = [random.permutation(width) for _ in range(jobs)]
        items.append(jobshop.Instance(routes, random.integers(0, 9, (jobs, width))))
    return jobshop.Instances(items)


def checked_makespan(jobs, starts):
    """Check a schedule; `jobs` lists (machine, duration) pairs."""
    busy = []
    for job, times in zip(jobs, starts, strict=True):
        free = 0
        for (machine, duration), start in zip(job, times, strict=True):
            assert start >= free
            free = start + duration
            busy.append((machine, start, free))
    for one, other in itertools.combinations(busy, 2):
        assert one[0] != other[0] or one[2] <= other[1] or other[2] <= one[1]
    return max(end for _, _, end in busy)


def textbook(jobs, sign):
    starts, ready, free = [[] for _ in jobs], [0] * len(jobs), {}
    while waiting := {
        j: job[len(starts[j])] for j, job in enumerate(jobs) if job[len(starts[j]) :]
    }:
        early = {j: max(ready[j], free.get(machine, 0)) for j, (machine, _) in waiting.items()}
        end, first = min((early[j] + waiting[j][1], j) for j in waiting)
        machine = waiting[first][0]
        rivals = [j for j in waiting if waiting[j][0] == machine and (early[j] < end or j == first)]
        j = min(rivals, key=lambda j: sign * waiting[j][1])
        starts[j].append(early[j])
        ready[j] = free[machine] = early[j] + waiting[j][1]
    return starts


def as_lists(instance):
    return np.stack([instance.machines, instance.durations], axis=2).tolist()


def write(path, instances):
    lines = []
    for instance in instances.items:
        lines += [instance.machines.shape, *np.reshape(as_lists(instance), (5, -1))]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    return path


@pytest.mark.parametrize(("rule", "sign"), [("SPT", 1), ("LPT", -1)])
def test_schedules_are_the_textbooks(jobshop, mixed, rule, sign):
    schedule = jobshop.giffler_thompson(mixed, rule)
    expected = [textbook(as_lists(instance), sign) for instance in mixed.items]

    assert schedule["start"].tolist() == [t for starts in expected for job in starts for t in job]
    lengths = list(map(checked_makespan, map(as_lists, mixed.items), expected))
    assert jobshop.makespans(schedule, schedule["gap"]).tolist() == lengths


@pytest.mark.parametrize("goal", ["SPTSchedules", "LPTSchedules"])
def test_public_instances_get_feasible_schedules_no_shorter_than_the_optima(
    jobshop, shared_data, goal
):
    folder = shared_data / "jobshop"
    rows = csv.DictReader((folder / "optima.csv").read_text().splitlines())
    optima = sorted((row["name"], int(row["optimum"])) for row in rows)

    result = kdplan.run(kdplan.read(folder, reader="jobshop.instances"), goal)

    for (name, optimum), (_, part) in zip(optima, result.output.groupby("instance"), strict=True):
        lines = (folder / f"{name}.txt").read_text().splitlines()
        numbers = np.loadtxt([line for line in lines if line[:1] != "#"][1:], dtype=int)
        starts = part["start"].to_numpy().reshape(len(numbers), -1)
        assert checked_makespan(numbers.reshape(len(numbers), -1, 2), starts) >= optimum
    assert len(optima) == 12 and "SOURCE.txt" in result.notes[0]


@pytest.mark.parametrize(("rule", "sign"), [("SPT", 1), ("LPT", -1)])
def test_features_are_as_defined(jobshop, mixed, rule, sign):
    def features(algorithm):
        return kdplan.run(mixed, "ConflictFeatures", use=[algorithm]).output[rule]

    def summary(values):
        variance = statistics.variance(values) if values[1:] else 0
        quantiles = np.quantile(values or [0], [0, 0.25, 0.5, 0.75, 1])
        return [sum(values), np.mean(values or [0]), variance, *quantiles]

    expected, waits = [], []
    for jobs in map(as_lists, mixed.items[:15]):
        at = [
            (j, place, machine, p, sum(q for _, q in job[:place]))
            for j, job in enumerate(jobs)
            for place, (machine, p) in enumerate(job)
        ]
        for j, place, machine, p, start in at:
            there = [(k, q, s) for k, _, m, q, s in at if m == machine]
            offsets = [(q, s + q / 2 - start - p / 2) for k, q, s in there if k != j]
            rivals = [(q, (d + 1 if d >= 0 else d - 1) / ((p + q) / 2 + 1)) for q, d in offsets]
            ahead = [(q, d) for q, d in rivals if sign * q < sign * p]
            sets = [[q for _, q, _ in there], [d for _, d in rivals], [d for _, d in ahead]]
            for low, high in itertools.pairwise([-np.inf, -3, -1.5, 0, 1.5, 3, np.inf]):
                sets.append([q for q, d in ahead if low < d <= high])
            rank = 1 + sum(q < p for q, _ in rivals)
            expected.append([place + 1, rank, *(x for each in sets for x in summary(each))])
            if all(q for _, q, _ in there):  # A machine of its own holds each job until it is due.
                alone = textbook([[(k + 1, s), (0, q)] for k, q, s in there], sign)
                waits.append((len(expected) - 1, alone[j][1] - start))

    assert np.allclose(features("DistanceFeatures")[: len(expected)], expected)
    rows, times = map(list, zip(*waits, strict=True))
    assert features("QueueFeatures")["wait 1"][rows].tolist() == times


def test_generators_are_seeded_and_differ_as_described(jobshop):
    def drawn(distribution, seed=0):
        items = jobshop.generate(distribution, 200, seed=seed).items
        return np.array([x.machines for x in items]), np.array([x.durations for x in items])

    def shared_routes(routes):
        return (routes[:, 0] == routes[:, 1]).all(axis=1).mean()

    uniform, gaussian, beta = map(drawn, ["uniform", "gaussian", "beta"])

    assert (uniform[1].min(), uniform[1].max()) == (1, 99)
    assert (uniform[1].std(), gaussian[1].std()) == pytest.approx((28.6, 16), abs=0.7)
    assert shared_routes(uniform[0]) < 0.05 and 0.4 < shared_routes(beta[0]) < 0.6
    assert np.array_equal(beta, drawn("beta")) and not np.array_equal(beta, drawn("beta", 1))
    with pytest.raises(kdplan.DataError, match="uniform"):
        jobshop.generate("normal", 1)


def test_the_planner_assembles_the_chain_around_a_bundled_regressor(jobshop):
    workflow = kdplan.plan("JobShopInstances", "HeuristicChoice", use=["Ridge"])

    bundled = [step.algorithm for step in workflow.steps if step.iri.startswith("urn:kdplan:kd#")]
    assert len(workflow.steps) == 9 and "Scaler" in bundled[0] and bundled[1:] == ["Ridge"]


def test_a_plain_table_gets_the_same_workflows(install, use):
    def workflows():
        return list(map(repr, kdplan.Task("RegressionTable", "Model").workflows().first(30)))

    before = workflows()
    use(install(PROJECT))
    assert kdplan.load_ontology().plugins.files and workflows() == before


def test_the_script_chooses_better_than_either_rule(jobshop, monkeypatch, capsys):
    made = runpy.run_path(str(PROJECT / "choose.py"))

    assert made["chosen"].mean() < 0.98 * min(made["spt"].mean(), made["lpt"].mean())
    assert "grouped" in made["result"].validation
    monkeypatch.setattr(jobshop.schedules, "giffler_thompson", None)  # Predicting runs no rule.
    assert len(made["result"].output.predict(made["new"].items[0])) == 1


@pytest.mark.thorough
def test_workers_the_database_the_command_line_and_a_fresh_process_agree(
    jobshop, python, tmp_path, capsys
):
    instances = jobshop.generate("beta", 30)
    file, out = write(tmp_path / "shops.txt", instances), tmp_path / "out"
    options = {"use": ["Ridge"], "folds": 2, "max_evaluations": 1}
    here = kdplan.run(instances, "HeuristicChoice", **options, experience=tmp_path / "lab.db")
    kdplan.run(instances, "HeuristicChoice", **options, experience=tmp_path / "lab.db")

    flags = "--reader jobshop.instances --goal HeuristicChoice --use Ridge --folds 2 --n-jobs 2"
    python("-m", "kdplan", "run", file, *flags.split(), "--max-evaluations", 1, "--out", out)

    assert len(kdplan.Experience(tmp_path / "lab.db").runs()) == 1
    assert kdplan.load_result(out).scores == pytest.approx(here.scores)
    assert main(["predict", str(out), str(file)]) == 0
    assert capsys.readouterr().out.split()[1:] == here.output.predict(instances).tolist()
    again = runpy.run_path(str(out / "pipeline.py"))["run"](file, folds=2)
    assert again.scores == pytest.approx(here.scores)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# two jobs\r\n\r\n 2\t2 \r\n0 3 1 2 # first\r\n0 1 1 4",
        "instance tiny\n+++++\n2;2;;\n0;3;1;2\n0;1;1;4.0\n",
        "2 2\n1 3 2 2\n1 1 2 4\n",
    ],
)
def test_an_instance_reads_the_same_however_it_was_saved(jobshop, tmp_path, text):
    (tmp_path / "shop").write_bytes(text.encode())

    (instance,) = kdplan.read(tmp_path / "shop", reader="jobshop.instances").items

    assert as_lists(instance) == [[[0, 3], [1, 2]], [[0, 1], [1, 4]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no instance"),
        ("a,b\nx,y\n", "holds no instance"),
        ("2 2\n0 3 1 2\n", "ends after 1 of its 2 jobs"),
        (TWO_JOBS + "0 1 1 1\n", "line 4 has 4 numbers, not 2"),
        (TWO_JOBS.replace("1 4", "1"), "line 3 has 3 numbers, not 4"),
        (TWO_JOBS.replace("1 4", "1 4.5"), "line 3: '4.5' is no whole number"),
        (TWO_JOBS.replace("1 4", "1 -4"), "job 2 of 2 must have whole durations"),
        (TWO_JOBS.replace("1 4", "0 4"), "job 2 of 2 must visit each"),
        (TWO_JOBS.replace("1 2", "7 2"), "job 1 of 2 must visit each"),
        ("1000000 5\n", "Give 1 to 200 jobs"),
        ("\xff" + TWO_JOBS, "not utf-8"),
    ],
)
def test_a_malformed_instance_is_refused_with_its_place(jobshop, tmp_path, text, message):
    (tmp_path / "shop.txt").write_text(text, "latin-1")

    with pytest.raises(kdplan.DataError, match=f"shop.txt.*{message}"):
        kdplan.read(tmp_path / "shop.txt", reader="jobshop.instances")
