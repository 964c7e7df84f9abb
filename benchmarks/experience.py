"""The experiment database: the cost of recording, and each analysis over 500,000 runs.

Run from the project's root. PostgreSQL is measured too if its server is installed, and the
run-time estimates are tested on LCDB if KDPLAN_DATA is set. `--runs N` changes the size.
"""

import argparse
import os
import runpy
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import sqlalchemy as sa

import kdplan
from kdplan.experience import runtime
from kdplan.experience.data import DataRecord, describe_data
from kdplan.experience.records import Fold, Run, Setup, digest

ROOT = Path(__file__).parents[1]
HANDMADE = runpy.run_path(str(ROOT / "tests/experience/handmade.py"))
POSTGRES = runpy.run_path(str(ROOT / "tests/experience/postgres.py"))
DATASETS, LEARNERS = 87, 54  # As in the paper.

ANALYSES = {
    "Average ranks": lambda e: e.ranks(),
    "A parameter's effect": lambda e: e.parameter_effect("Learner0", "gamma"),
    "Learning curves": lambda e: e.learning_curves("data0"),
    "A preprocessing step's effect": lambda e: e.preprocessing_effect("PCA"),
    "Bias and variance": lambda e: e.bias_variance(),
    "Meta-level tree": lambda e: e.when_beats("Learner0", "Learner1"),
}


def recording_ms(experience):
    """Record real runs one by one: each a new workflow, with five folds and its predictions."""
    data = kdplan.read(ROOT / "examples/customers.csv", target="churned")
    result = kdplan.run(data, "Classifier", use=["SVC"], max_evaluations=1)
    described, held = describe_data([data]), result.held_out
    workflows = [
        kdplan.instantiate(result.workflow, parameters={"SVC": {"C": 1.0 + i}}) for i in range(300)
    ]
    began = perf_counter()
    for workflow in workflows:
        run = Run(
            setup=Setup(data=described, workflow=workflow),
            abstract=result.abstract,
            scores=result.scores,
            folds=tuple(Fold(scores, 0.1, 800, 200) for scores in result.fold_scores),
            seconds=0.5,
            step_seconds=result.step_seconds,
            predictions=(held.rows, np.full((len(data), 2), 0.5)),
        )
        experience.record(run)
    return 1000 * (perf_counter() - began) / len(workflows)


def fill(experience, total):
    """Add made-up runs: a different workflow or sample each, a tenth on samples.

    The runs on the first dataset are made in full. The database itself copies them to the others,
    under new ids and with other scores, which is many times quicker than recording them.
    """
    random = np.random.default_rng(0)

    def dataset(i):
        features = {f"measure{k}": random.random() for k in range(48)}
        features |= {"rows": round(100 * 1.08**i), "columns": 3 + i % 40}
        return DataRecord(name=f"data{i}", fingerprint=digest(i), meta_features=features)

    first, runs = dataset(0), []
    for i in range(-(-total // DATASETS)):
        setting, learner = divmod(i, LEARNERS)
        steps = ["StandardScaler", *["PCA"] * (setting % 2), f"Learner{learner}"]
        sample = 2 ** (setting // 10 + 4) if setting % 10 == 9 else None
        workflow = HANDMADE["chain"](*steps, gamma=1.0 if sample else 1.2 ** (setting // 2))
        names = ["accuracy", "log_loss", *["bias", "variance"] * bool(sample)]
        setup = Setup(data=first, workflow=workflow, sample=sample)
        runs.append(Run(setup=setup, scores=dict.fromkeys(names, 0.5), seconds=1.0))
    others = [replace(runs[0].setup, data=dataset(i)) for i in range(1, DATASETS)]
    experience.record(*runs, *(replace(runs[0], setup=setup) for setup in others))
    new_id = "(r.id | t.id) - (r.id & t.id)"  # Exclusive or: as scattered as real ids.
    copies = """FROM runs r, tasks t WHERE r.dataset_id <> t.dataset_id
        AND r.dataset_id = (SELECT id FROM datasets WHERE name = 'data0')"""
    with experience._database.transaction(write=True) as connection:
        if connection.dialect.name == "postgresql":  # Checking each link would take minutes.
            connection.execute(sa.text("SET LOCAL session_replication_role = replica"))
        connection.execute(
            sa.text(f"""INSERT INTO runs SELECT {new_id}, key, t.dataset_id, t.id, workflow_id,
            environment_id, status, sampled, train_rows, folds, seconds, seed, validation,
            user_name, finished, error {copies}""")
        )
        connection.execute(
            sa.text(f"""INSERT INTO scores SELECT metric, {new_id}, ({new_id}) % 9973 / 9973.0
            {copies.replace("WHERE", ", scores s WHERE s.run_id = r.id AND", 1)} ORDER BY 1, 2""")
        )
        experience._database.survey(connection)
    return experience.query("SELECT count(*) FROM runs").iloc[0, 0]


def measure(experience, total, folder):
    found = {"Recording one run (target 5 ms)": f"{recording_ms(experience):.2f} ms"}
    found["Runs in the database"] = f"{fill(experience, total):,}"
    for name, analyse in ANALYSES.items():
        began = perf_counter()
        analysis = analyse(experience)
        answered = perf_counter()
        analysis.plot(folder / "plot.svg")
        took = f"{answered - began:.2f} s, {perf_counter() - began:.2f} s with its plot"
        found[f"{name} (target 2 s)"] = took
    return found


def estimate_errors(experience, folder):
    """Estimate each learner's time on each whole LCDB dataset from the other datasets alone."""
    experience.import_lcdb(folder)
    with experience._scope() as scope:
        timed = runtime.timings(scope).dropna(subset="columns")
    errors = {"Estimated from size": [], "The learner's median time": []}
    whole = timed[timed["rows"] == timed.groupby("dataset_id")["rows"].transform("max")]
    for dataset, own in whole.groupby("dataset_id"):
        size, truth = own[["rows", "columns"]].iloc[0], own.set_index("algorithm")["seconds"]
        estimated = runtime.estimates(timed[timed["dataset_id"] != dataset], *size)
        median = whole[whole["dataset_id"] != dataset].groupby("algorithm")["seconds"].median()
        guesses = estimated.set_index("algorithm")["seconds"], median
        for found, guess in zip(errors.values(), guesses, strict=True):
            factors = np.exp(np.abs(np.log(guess / truth.clip(lower=1e-4))))
            found.append((factors.median(), guess.corr(truth, method="spearman")))
    print(f"\n| Run time on {whole['dataset_id'].nunique()} unseen LCDB datasets ", end="")
    print("| Median error | Median rank correlation |\n|---|---|---|")
    for name, found in errors.items():
        factor, correlation = np.nanmedian(found, axis=0)
        print(f"| {name} | a factor of {factor:.2f} | {correlation:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500_000)
    total = parser.parse_args().runs
    for module in ("matplotlib.figure", "sklearn.tree", "sklearn.model_selection"):
        import_module(module)  # Loading libraries is no part of an analysis.
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        places = {"SQLite": folder / "lab.db"}
        if POSTGRES["programs"]():
            places["PostgreSQL"] = stack.enter_context(POSTGRES["running"]()).new_database()
        table = pd.DataFrame(
            {
                engine: measure(stack.enter_context(kdplan.Experience(place)), total, folder)
                for engine, place in places.items()
            }
        )
        print(f"| | {' | '.join(table)} |\n|---|{'---|' * len(places)}")
        for row in table.itertuples():
            print(f"| {' | '.join(row)} |", flush=True)
        if "KDPLAN_DATA" in os.environ:
            with kdplan.Experience(folder / "lcdb.db") as experience:
                estimate_errors(experience, Path(os.environ["KDPLAN_DATA"]) / "meta" / "lcdb")


if __name__ == "__main__":
    main()
