"""First-order learning against published figures, and ways of testing coverage against each other.

Run with KDPLAN_DATA set to the folder of public data. All settings are defaults. The learner is
the rule learner; with --features, the table learner that best suits the first-order features; and
with --classifier, whichever wins an inner cross-validation, which takes four minutes.
Name problems, `subgroups` or `subsumption` as arguments to run only those.
"""

import os
import sys
from itertools import combinations
from pathlib import Path
from time import process_time

import numpy as np
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold

import kdplan
from kdplan.data.logic.index import Index
from kdplan.data.logic.terms import Term
from kdplan.operators.logic.coverage import coverage, variable
from kdplan.operators.logic.subsumption import MAX_STEPS, Solver

DATA = Path(os.environ["KDPLAN_DATA"], "semantic")
# The ontology, the lists of examples, and the F1 that EvoLearner's authors publish.
PROBLEMS = {
    "carcinogenesis": ("carcinogenesis/carcinogenesis.owl.gz", "carcinogenesis/lp/1", 0.70),
    "lymphography": ("lymphography/lymphography.owl", "lymphography/lp/1", 0.84),
    "Aunt": ("family/family.owl", "family/lp/Aunt", 0.978),
    "Uncle": ("family/family.owl", "family/lp/Uncle", 0.964),
    "Cousin": ("family/family.owl", "family/lp/Cousin", 0.993),
}
HEDWIG = 0.1009
LEARNERS = {
    "rules": {"goal": "ClassificationRuleSet", "folds": 0},
    "features": {"goal": "Classifier", "use": ["FirstOrderFeatures"], "folds": 0},
    "classifier": {"goal": "Classifier"},
}


def cross_validate(name, learner):
    """Print the means over ten folds. Each is planned, converted and learned from its own part."""
    source, lists, published = PROBLEMS[name]
    data = kdplan.read(DATA / source, target=DATA / lists)
    labels, scores = data.examples.target.to_numpy(), []
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(labels, labels):
        began = process_time()
        model = kdplan.run(data.take(train), **LEARNERS[learner]).output
        truth, said = labels[test], model.predict(data.take(test))
        seconds, baseline = process_time() - began, f1_score(truth, np.ones_like(truth))
        scores.append(
            [f1_score(truth, said), balanced_accuracy_score(truth, said), baseline, seconds]
        )
    f1, balanced, baseline, seconds = np.mean(scores, axis=0)
    cells = " | ".join(f"{value:.3f}" for value in (f1, published, balanced, baseline))
    print(f"| {name}, {learner} | {cells} | {seconds:.1f} |", flush=True)


def subgroups():
    data = kdplan.read(DATA / "hedwig_finance", target="class_label")
    began = process_time()
    best = kdplan.run(data, "SubgroupSet").output.iloc[0]
    print(f"\nhedwig_finance: WRAcc {best.quality:.4f} (Hedwig {HEDWIG}) in", end=" ")
    print(f"{process_time() - began:.1f} CPU s, by `{best.rule}`")


def subsumption(examples=30, nodes=40):
    """Time random cyclic patterns in random graphs, from few solutions to many."""
    print("\n| Edge chance | Covered | Joins | Backtracking | With restarts | kdplan |")
    print("|---|---|---|---|---|---|")
    random = np.random.default_rng(0)
    for chance in (0.1, 0.2, 0.3):
        edges = np.argwhere(random.random((examples, nodes, nodes)) < chance).tolist()
        facts = {
            ("node", 2): [(e, f"{e}/{a}") for e in range(examples) for a in range(nodes)],
            ("edge", 2): [(f"{e}/{a}", f"{e}/{b}") for e, a, b in edges if a != b],
        }
        index, pairs = Index(facts), list(combinations(map(variable, range(1, 9)), 2))
        links = [Term("edge", pairs[i]) for i in sorted(random.permutation(len(pairs))[:14])]
        body = (Term("node", (variable(0), links[0].args[0])), *links)
        roots = index.encode([(e,) for e in range(examples)], 1)

        def search(solver, body=body, roots=roots):
            return [solver.holds(body, {variable(0): root}) for root in roots[:, 0].tolist()]

        answers, cells = [], []
        for way in (
            lambda i=index, r=roots, b=body: coverage(i, r, [b], limit=3 * 10**7)[0],
            lambda i=index: search(Solver(i, first_cutoff=MAX_STEPS)),
            lambda i=index: search(Solver(i)),
            lambda i=index, r=roots, b=body: coverage(i, r, [b])[0],
        ):
            began = process_time()
            answers.append(list(way()))
            cells.append(f"{process_time() - began:.2f} s")
        assert all(answer == answers[0] for answer in answers)
        print(f"| {chance} | {sum(answers[0])} of {examples} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    wanted = [word for word in sys.argv[1:] if not word.startswith("--")]
    learner = next((name for name in LEARNERS if f"--{name}" in sys.argv), "rules")
    print("| Problem | F1 | EvoLearner F1 | Balanced accuracy | All-positive F1 | CPU s a fold |")
    print("|---|---|---|---|---|---|")
    for name in PROBLEMS:
        if name in (wanted or PROBLEMS):
            cross_validate(name, learner)
    for part in (subgroups, subsumption):
        if not wanted or part.__name__ in wanted:
            part()
