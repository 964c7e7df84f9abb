"""Planning against Fast Downward, K*, SymK and APE's recorded times, and at scale.

    python benchmarks/planning.py [start] [alternatives] [ape] [scale] --peers PYTHON

PYTHON is an interpreter that has kstar-planner and up-symk. The APE cases need KDPLAN_DATA.
"""

import argparse
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import synthetic

import kdplan
from kdplan.planning.domain import Domain

BUNDLED = {
    "CSV to association rules": (
        "Dataset and SingleRelationKnowledge and format value CSV",
        "MiningResult and contains only AssociationRule",
    ),
    "table to regressor": ("RegressionTable", "Regressor"),
    "table to clustering": ("Table", "Clustering"),
    "table to evaluation": ("RegressionTable", "Evaluation"),
}
FAST_DOWNWARD = """
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import OneshotPlanner
problem = PDDLReader().parse_problem("domain.pddl", "problem.pddl")
assert OneshotPlanner(name="fast-downward-opt").solve(problem).plan
"""
# The peers time themselves, so that their import is left out as kdplan's is.
KSTAR = """
import pathlib, time
from kstar_planner import planners
start = time.perf_counter()
files = pathlib.Path("domain.pddl"), pathlib.Path("problem.pddl")
found = planners.plan_unordered_topq(*files, 100.0, number_of_plans_bound=100, timeout=20)
print(time.perf_counter() - start, len(found["plans"]))
"""
SYMK = """
import glob, pathlib, subprocess, sys, time, up_symk
driver = pathlib.Path(up_symk.__file__).parent / "symk" / "fast-downward.py"
search = "symk_bd(plan_selection=unordered(num_plans=100, dump_plans=true))"
start = time.perf_counter()
limit = ["--overall-time-limit", "10s"]
subprocess.run([sys.executable, driver, *limit, "domain.pddl", "problem.pddl", "--search", search],
               capture_output=True)
print(time.perf_counter() - start, len(glob.glob("**/sas_plan*", recursive=True)))
"""
# Not getrusage: a child process inherits its parent's peak there.
PEAK = "\nprint(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024)"


def timed(job):
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def in_process(code, folder, python=sys.executable):
    """Return the seconds that a fresh process takes, and the numbers on its last line."""
    command = [python, "-c", code]
    seconds, done = timed(
        lambda: subprocess.run(command, cwd=folder, capture_output=True, text=True)
    )
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stdout.splitlines()]
    return seconds, [float(word) for line in lines for word in line if word[0].isdigit()]


def table(title, *columns):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def fresh(ontology):
    """Return a loaded ontology that remembers nothing of earlier tasks."""
    copy = kdplan.Ontology(ontology.catalogue, ontology.files)
    Domain.of(copy)
    return copy


def start(folder, _):
    table("One plan from a fresh process (median of 3)", "Task", "kdplan", "Peak memory",
          "unified-planning + Fast Downward", "Ratio", "Later calls")  # fmt: skip
    for name, task in BUNDLED.items():
        kdplan.Task(*task).to_pddl(folder)
        runs = [
            in_process(f"import kdplan; kdplan.plan(*{task!r}){PEAK}", folder) for _ in range(3)
        ]
        ours, peak = median(seconds for seconds, _ in runs), runs[0][1][-1]
        theirs = median(in_process(FAST_DOWNWARD, folder)[0] for _ in range(3))
        later = median(timed(lambda task=task: kdplan.plan(*task))[0] for _ in range(9))
        row(name, f"{ours:.2f} s", f"{peak:.0f} MB", f"{theirs:.2f} s", f"{theirs / ours:.0f}x",
            f"{later * 1000:.1f} ms")  # fmt: skip


def layered_tasks(path, algorithms, seed, count):
    """Return tasks from the first layer to reachable types of the last, drawn at random."""
    given, last = synthetic.layered(path, algorithms, seed)
    ontology = kdplan.load_ontology(path)
    random.Random(seed).shuffle(last)
    goals = (goal for goal in last if all(kdplan.Task(given, goal, ontology=ontology)._graph.goals))
    return ontology, [(given, next(goals)) for _ in range(count)]


def alternatives(folder, args):
    table("The first 100 workflows, with the ontology loaded (median of 3; SymK once)", "Task",
          "kdplan", "K*", "Ratio", "SymK", "Ratio", "kdplan, second time")  # fmt: skip
    cases = [(name, kdplan.load_ontology(), task) for name, task in list(BUNDLED.items())[1:]]
    ontology, tasks = layered_tasks(folder / "thousand.ttl", 1000, args.seed, 4)
    cases += [(f"1,000 algorithms, to {task[1]}", ontology, task) for task in tasks]
    for name, ontology, task in cases:

        def hundred(copy, task=task):
            seconds, found = timed(lambda: kdplan.Task(*task, ontology=copy).workflows().first(100))
            assert len(found) == 100
            return seconds

        copies = [fresh(ontology) for _ in range(3)]
        ours, again, cells = median(map(hundred, copies)), median(map(hundred, copies)), []
        for code, repeats in ((KSTAR, 3), (SYMK, 1)):
            with tempfile.TemporaryDirectory() as scratch:
                kdplan.Task(*task, ontology=ontology).to_pddl(scratch)
                runs = [in_process(code, scratch, args.peers)[1] for _ in range(repeats)]
            seconds, plans = median(run[0] for run in runs), int(runs[0][1])
            short = f" (only {plans} plans)" if plans < 100 else ""
            cells += [f"{seconds:.2f} s{short}", f"{'over ' * bool(short)}{seconds / ours:.0f}x"]
        row(name, f"{ours * 1000:.1f} ms", *cells, f"{again * 1000:.1f} ms")


def ape(*_):
    data = Path(os.environ["KDPLAN_DATA"], "ape")
    table("Every workflow of the APE cases, after loading (median of 3)", "Case", "DAGs", "kdplan",
          "APE, as recorded", "Ratio", "kdplan's loading")  # fmt: skip
    ratios = []
    for path in sorted(data.glob("cases/*.answer.json")):
        config, loads, times = str(path).replace(".answer", ""), [], []
        for _ in range(3):
            loading, task = timed(lambda config=config: kdplan.read_ape(config))
            seconds, count = timed(lambda task=task: sum(1 for _ in task.workflows()))
            loads.append(loading)
            times.append(seconds)
        recorded = json.loads(path.read_text())["synthesis_seconds"]
        ratios.append(recorded / median(times))
        row(Path(config).stem, count, f"{median(times) * 1000:.1f} ms", f"{recorded} s",
            f"{ratios[-1]:.0f}x", f"{median(loads):.2f} s")  # fmt: skip
    row("geometric mean", "", "", "", f"{geometric_mean(ratios):.0f}x", "")
    table("The first workflow over all of bio.tools", "Task", "Steps", "Loading", "First workflow")
    for config in sorted(data.glob("MassSpectometry/No*/config_full_bio.tools.json")):
        loading, task = timed(lambda config=config: kdplan.read_ape(config))
        seconds, workflow = timed(task.plan)
        row(config.parent.name, workflow.cost, f"{loading:.2f} s", f"{seconds:.2f} s")


def scale(folder, args):
    table("Layered ontologies (plans: 10 goals)", "Algorithms", "First load", "Peak memory",
          "Repeat load", "Median plan", "Slowest plan", "Steps")  # fmt: skip
    for size in (1000, 10_000):
        path = folder / f"scale{size}.ttl"
        synthetic.layered(path, size, args.seed + 1)
        children = "; from resource import *; print(getrusage(RUSAGE_CHILDREN).ru_maxrss / 1024)"
        load = f"import kdplan; kdplan.load_ontology({str(path)!r}){PEAK}{children}"
        (first, peaks), (again, _) = in_process(load, folder), in_process(load, folder)
        ontology, tasks = layered_tasks(path, size, args.seed + 1, 10)
        # Each plan starts from the bare catalogue, so compiling it for the planner is counted too.
        bare = (kdplan.Ontology(ontology.catalogue) for _ in tasks)
        plans = [
            timed(lambda t=t, o=o: kdplan.plan(*t, ontology=o))
            for t, o in zip(tasks, bare, strict=True)
        ]
        times, steps = [seconds for seconds, _ in plans], [w.cost for _, w in plans]
        loads = f"{first:.1f} s", f"{sum(peaks):.0f} MB with Java", f"{again:.2f} s"
        plans = f"{median(times):.3f} s", f"{max(times):.3f} s", f"{min(steps)} to {max(steps)}"
        row(f"{size:,}", *loads, *plans)
    task = synthetic.switches(folder / "switches.ttl", 12)
    ontology = kdplan.load_ontology(folder / "switches.ttl")
    seconds, workflow = timed(lambda: kdplan.plan(*task, ontology=ontology))
    print(f"\nTwelve facets, each set by its own step: {workflow.cost} steps in {seconds:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, alternatives, ape, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--peers", default=sys.executable)
    parser.add_argument(
        "--seed", type=int, default=2008, help="seeds under 10 were used for tuning"
    )
    arguments = parser.parse_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KDPLAN_CACHE"] = scratch
        for part in arguments.parts or parts:
            parts[part](Path(scratch), arguments)
