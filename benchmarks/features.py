"""What everything.py times: each feature as a user writes it in Python and on the command line."""

from collections.abc import Callable
from dataclasses import dataclass

import generated


@dataclass(frozen=True)
class Feature:
    name: str
    write: Callable[[int], object]  # Writes the input of a size.
    unit: str
    small: int
    large: int
    code: str  # Its last line is what a notebook shows. `{size}` stands for the size.
    command: str | None = None


def _learning(name, write, unit, small, large, goal, source="data.csv", **options):
    """Return a run that saves its result, with the same options in both interfaces."""
    words = "".join(f", {key}={value!r}" for key, value in options.items())
    flags = "".join(f" --{key.replace('_', '-')} {value}" for key, value in options.items())
    code = f"result = kdplan.run({source!r}, {goal!r}{words})\n{_SAVE}"
    return Feature(
        name, write, unit, small, large, code, f"run {source} --goal {goal}{flags}{_OUT}"
    )


def _table(name, write, small, large, goal, **options):
    return _learning(name, write, "rows", small, large, goal, target="y", **options)


def _reading(name, write, large, source):
    return Feature(name, write, "rows", 1_000, large, f"kdplan.read({source!r}, target='y')")


_SAVE, _OUT = "result.save('out')\nresult", " --out out"
_TASK = "task = kdplan.Task('Start', 'End', ontology=kdplan.load_ontology('mine.ttl'))\n"
_PLAN = "plan --ontology mine.ttl --input Start --goal End"

FEATURES = (
    Feature(
        "Plan and draw",
        generated.loaded_ontology,
        "algorithms",
        200,
        1_000,
        _TASK + "workflow = task.plan()\nworkflow.draw('plan.svg')\nworkflow",
        _PLAN + " --draw plan.svg",
    ),
    Feature(
        "List workflows",
        generated.nothing,
        "workflows",
        10,
        1_000,
        "kdplan.Task('ClassificationTable', 'Classifier').workflows().first({size})",
        "plan --input ClassificationTable --goal Classifier --top {size}",
    ),
    Feature(
        "Export PDDL",
        generated.loaded_ontology,
        "algorithms",
        200,
        1_000,
        _TASK + "task.to_pddl('pddl')\ntask.plan()",
        _PLAN + " --pddl pddl",
    ),
    Feature(
        "Fast Downward",
        generated.chains,
        "algorithms",
        120,
        200,
        _TASK + "task.plan(planner='fast-downward')",
        _PLAN + " --planner fast-downward",
    ),
    Feature(
        "APE domain",
        generated.ape,
        "tools",
        50,
        1_000,
        "kdplan.read_ape('config.json').workflows().first(10)",
        "plan --ape config.json --top 10",
    ),
    Feature(
        "Check an ontology",
        generated.ontology,
        "algorithms",
        200,
        1_000,
        "kdplan.check_ontology('mine.ttl')",
        "check mine.ttl",
    ),
    _reading("Read CSV", generated.classes, 100_000, "data.csv"),
    _reading("Read Parquet", generated.parquet, 100_000, "data.parquet"),
    _reading("Read Excel", generated.workbook, 5_000, "data.xlsx"),
    _table("Classifier", generated.classes, 500, 5_000, "Classifier"),
    _table("Regressor", generated.amounts, 500, 5_000, "Regressor"),
    _table("Classifier, two cores", generated.classes, 500, 5_000, "Classifier", n_jobs=2),
    _table("Classifier, text", generated.texts, 500, 2_000, "Classifier"),
    _learning("Classifier, 300 rows", generated.wide, "columns", 30, 100, "Classifier", target="y"),
    _table("Search of 8", generated.classes, 500, 2_000, "Classifier", max_evaluations=8),
    Feature(
        "Load and predict",
        generated.model,
        "rows",
        100,
        100_000,
        "kdplan.load_result('model').output.predict('data.csv')",
        "predict model data.csv",
    ),
    _table("Subgroups", generated.classes, 500, 50_000, "SubgroupSet"),
    _table("Rule list", generated.classes, 500, 10_000, "ClassificationRuleSet"),
    _learning("Table's rules", generated.unlabelled, "rows", 500, 50_000, "AssociationRuleSet"),
    Feature(
        "Baskets' rules",
        generated.baskets,
        "baskets",
        500,
        50_000,
        "result = kdplan.run(kdplan.read('data.txt', baskets=True), 'AssociationRuleSet')\n"
        + _SAVE,
        "run data.txt --baskets --goal AssociationRuleSet" + _OUT,
    ),
    _learning("Clusters", generated.unlabelled, "rows", 500, 10_000, "Clustering"),
    _learning("Outliers", generated.unlabelled, "rows", 500, 10_000, "OutlierDetector"),
    Feature(
        "Related tables",
        generated.related,
        "child rows",
        2_000,
        50_000,
        "keys = dict([('customers', 'id'), ('orders.customer', 'customers')])\n"
        "data = kdplan.read('shop', keys=keys, target='customers.y')\n"
        "result = kdplan.run(data, 'Classifier')\n" + _SAVE,
        "run shop --key customers=id --key orders.customer=customers --target customers.y "
        "--goal Classifier" + _OUT,
    ),
    _learning(
        "Rules from OWL",
        generated.designs,
        "designs",
        100,
        500,
        "ClassificationRuleSet",
        "cad",
        target="review",
    ),
    _learning(
        "Subgroups, Prolog", generated.facts, "examples", 100, 2_000, "SubgroupSet", "trains.b"
    ),
    Feature(
        "Genomics",
        generated.genes,
        "genes",
        500,
        3_000,
        "levels = kdplan.read_expression('levels.csv', samples='y.csv', target='y')\n"
        "terms = [kdplan.read_gene_annotations('annotations.csv'), kdplan.read_obo('terms.obo')]\n"
        "result = kdplan.run([levels, *terms], 'SubgroupSet')\n" + _SAVE,
        "run levels.csv --samples y.csv --target y --annotations annotations.csv "
        "--terms terms.obo --goal SubgroupSet" + _OUT,
    ),
    _learning(
        "Algorithm selection",
        generated.scenario,
        "instances",
        50,
        200,
        "AlgorithmSelector",
        "solvers",
    ),
    Feature(
        "Own algorithm",
        generated.amounts,
        "rows",
        500,
        10_000,
        "@kdplan.algorithm(inputs='NumericTable and ScaledTable', outputs='Table',\n"
        "                  family='Transformation', preserves=['gaps', 'scaling'])\n"
        "def clip(table):\n    return table.features.clip(-3, 3)\n"
        "ontology = kdplan.load_ontology(clip)\n"
        "kdplan.run('data.csv', 'Regressor', target='y', ontology=ontology, use=['Clip', 'Ridge'])",
    ),
    Feature(
        "Learning curves",
        generated.classes,
        "rows",
        500,
        5_000,
        "data = kdplan.read('data.csv', target='y')\n"
        "workflow = kdplan.plan(data, 'Classifier', use=['LogisticRegression'])\n"
        "kdplan.profile(data, workflow, experience='lab.db', repeats=3)",
    ),
    Feature(
        "List past runs",
        generated.runs,
        "runs",
        5_000,
        50_000,
        "kdplan.Experience('lab.db').runs(limit=20)",
        "history lab.db",
    ),
    Feature(
        "Rank learners",
        generated.runs,
        "runs",
        5_000,
        50_000,
        "kdplan.Experience('lab.db').ranks()",
        "history lab.db --ranks",
    ),
)
