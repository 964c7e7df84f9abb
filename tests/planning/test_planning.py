import pickle
import subprocess
import sys
from itertools import islice

import networkx as nx
import pytest

import kdplan
from kdplan import Source

from . import ttl
from .ttl import algorithm, both, facet, kinds, load, names, some, transformation, value

planners = pytest.mark.parametrize("planner", [None, "fast-downward"])

CSV = "Dataset and SingleRelationKnowledge and format value CSV"
RULES = "MiningResult and contains only AssociationRule"
PAPER_APRIORI = algorithm(
    "PaperApriori",
    [both("kd:Dataset", "kd:SingleRelationKnowledge", value("kd:format", "kd:ARFF", "kd:CSV"))],
    [both("kd:MiningResult", ttl.only("kd:contains", "kd:AssociationRule"))],
    also=[some("kd:minSupport", "xsd:double"), some("kd:minConfidence", "xsd:double")],
)


@planners
def test_the_papers_task_discretises_before_apriori(planner):
    workflow = kdplan.plan([CSV], [RULES], planner=planner)

    assert names(workflow)[0::2] == ["CSVReader", "TableToTransactions"]
    assert names(workflow)[1].endswith("Discretiser")
    assert names(workflow)[3:] == ["Apriori"]


@planners
def test_the_papers_own_apriori_reads_the_file_directly(planner, tmp_path):
    ontology = load(tmp_path, PAPER_APRIORI)

    assert names(kdplan.plan([CSV], [RULES], ontology=ontology, planner=planner)) == [
        "PaperApriori"
    ]
    parameters = ontology.algorithm("PaperApriori").parameters
    assert [(p.keyword, p.datatype) for p in parameters] == [
        ("min_confidence", "double"),
        ("min_support", "double"),
    ]


@planners
def test_four_preparations_feed_two_learners_as_in_figure_2(planner, tmp_path):
    made = {"A": "Schema", "B": "Schema", "C": "Notes", "D": "Keys"}
    ontology = load(
        tmp_path,
        kinds("Schema", "Notes", "Keys", "PartA", "PartB", "PartC", "PartD", "Goal1", "Goal2"),
        *(algorithm(f"Make{part}", [source], [f"Part{part}"]) for part, source in made.items()),
        *(algorithm(f"Learn{i}", [f"Part{part}" for part in made], [f"Goal{i}"]) for i in (1, 2)),
    )

    workflow = kdplan.plan(
        [":Schema", "<urn:test#Notes>", "Keys"],
        ["Goal1", "Goal2"],
        ontology=ontology,
        planner=planner,
    )

    assert names(workflow) == ["MakeA", "MakeB", "MakeC", "MakeD", "Learn1", "Learn2"]
    assert workflow.steps[4].inputs == workflow.steps[5].inputs == tuple(map(Source, range(4)))
    assert isinstance(workflow.graph, nx.MultiDiGraph)
    assert nx.is_directed_acyclic_graph(workflow.graph)


@planners
def test_facets_from_two_steps_are_not_claimed_by_one_object(planner, tmp_path):
    ontology = load(
        tmp_path,
        kinds("Src", "Sheet", "Fit"),
        algorithm(
            "Clean",
            ["Src"],
            [both("Sheet", value("kd:format", "kd:CSV"), value("kd:gaps", "kd:Complete"))],
        ),
        algorithm(
            "Dump",
            ["Src"],
            [both("Sheet", value("kd:format", "kd:ARFF"), value("kd:gaps", "kd:WithGaps"))],
        ),
        algorithm(
            "Learn",
            [both("Sheet", value("kd:format", "kd:ARFF"), value("kd:gaps", "kd:Complete"))],
            ["Fit"],
        ),
    )

    with pytest.raises(kdplan.NoWorkflowError, match="Learn needs"):
        kdplan.plan(["Src"], ["Fit"], ontology=ontology, planner=planner)


@planners
def test_a_transformation_does_not_invent_a_subclass(planner, tmp_path):
    ontology = load(
        tmp_path,
        kinds("Sheet", "Fit"),
        kinds("Marked", under=["Sheet"]),
        transformation("Fill", "Sheet", both("Sheet", value("kd:gaps", "kd:Complete"))),
        algorithm("Learn", [both("Marked", value("kd:gaps", "kd:Complete"))], ["Fit"]),
    )

    assert names(kdplan.plan("Marked", "Fit", ontology=ontology, planner=planner)) == [
        "Fill",
        "Learn",
    ]
    with pytest.raises(kdplan.NoWorkflowError):
        kdplan.plan("Sheet", "Fit", ontology=ontology, planner=planner)


@planners
def test_a_shared_step_beats_the_separately_cheapest_routes(planner, tmp_path):
    ontology = load(
        tmp_path,
        kinds("Src", "Mid", "X", "Y"),
        algorithm("Shared", ["Src"], ["Mid"], notes="kd:cost 3 ;"),
        *(algorithm(f"Via{g}", ["Mid"], [g]) for g in "XY"),
        *(algorithm(f"Direct{g}", ["Src"], [g], notes="kd:cost 3 ;") for g in "XY"),
    )

    assert names(kdplan.plan("Src", "X", ontology=ontology, planner=planner)) == ["DirectX"]
    workflow = kdplan.plan("Src", ["X", "Y"], ontology=ontology, planner=planner)
    assert (names(workflow), workflow.cost) == (["Shared", "ViaX", "ViaY"], 5)


@planners
def test_both_outputs_of_one_step_are_used(planner, tmp_path):
    ontology = load(
        tmp_path,
        kinds("Src", "L", "R", "Joined"),
        algorithm("Split", ["Src"], ["L", "R"]),
        algorithm("Join", ["L", "R"], ["Joined"]),
    )

    workflow = kdplan.plan("Src", "Joined", ontology=ontology, planner=planner)

    assert workflow.steps[1].inputs == (Source(0, 0), Source(0, 1))


@planners
def test_two_inputs_of_one_class_are_two_objects(planner, tmp_path):
    merge = algorithm("Merge", outputs=["Merged"], also=[ttl.exactly(2, "kd:input", "Src")])
    ontology = load(tmp_path, kinds("Src", "Merged"), merge)

    workflow = kdplan.plan(["Src", "Src"], "Merged", ontology=ontology, planner=planner)

    assert sorted(workflow.steps[0].inputs) == [Source(-1, 0), Source(-1, 1)]
    with pytest.raises(kdplan.NoWorkflowError, match="Merge needs several distinct"):
        kdplan.plan(["Src"], "Merged", ontology=ontology, planner=planner)


@planners
def test_two_steps_may_both_make_one_description(planner, tmp_path):
    ontology = load(
        tmp_path,
        kinds("Src", "Fit", "Blend"),
        algorithm("Learn", ["Src"], ["Fit"]),
        algorithm("Mix", outputs=["Blend"], also=[ttl.exactly(2, "kd:input", "Fit")]),
    )

    workflow = kdplan.plan("Src", "Blend", ontology=ontology, planner=planner)

    assert names(workflow) == ["Learn", "Learn", "Mix"]
    assert set(workflow.steps[2].inputs) == {Source(0), Source(1)}


@pytest.mark.parametrize("stable", [False, True])
def test_a_bundled_step_keeps_a_users_facet_only_if_it_is_stable(stable, tmp_path):
    needs = both("kd:CompleteTable", value("audit", "Passed"))
    ontology = load(
        tmp_path,
        facet("audit", "Passed", stable=stable),
        kinds("Filing"),
        transformation(
            "Audit",
            "kd:Table",
            both("kd:Table", value("audit", "Passed")),
            notes="kd:preserves kd:gaps ;",
        ),
        algorithm("File", [needs], ["Filing"]),
    )

    workflow = kdplan.plan("NumericTable and audit value Passed", "Filing", ontology=ontology)

    assert names(workflow)[0].endswith("Imputer")
    assert names(workflow)[1:] == (["File"] if stable else ["Audit", "File"])


@planners
def test_a_goal_that_is_given_needs_no_step(planner):
    workflow = kdplan.plan(["Transactions", "Classifier"], ["Model"], planner=planner)

    assert (workflow.steps, workflow.cost, workflow.goals) == ((), 0, (Source(-1, 1),))
    assert workflow.unused_inputs == (0,)


def test_unknown_facets_get_a_workflow_that_is_safe_for_any_table():
    workflow = kdplan.plan("ClassificationTable", "Classifier", use="LogisticRegression")

    families = ["DateEncoding", "TextEncoding", "CategoryEncoding", "Imputation", "Scaling"]
    assert all(s.spec.is_a(f"{f}Algorithm") for s, f in zip(workflow.steps, families, strict=False))
    assert workflow.cost == 6


def converters(formats, cost=1):
    text = [kinds("Doc", "Out1", "Out2"), facet("form", *formats, stable=True)]
    for a, b in zip(formats, [*formats[1:], formats[0]], strict=True):
        source, result = (both("Doc", value("form", f)) for f in (a, b))
        text.append(transformation(f"{a}to{b}", source, result, notes=f"kd:cost {cost} ;"))
    return text + [
        algorithm(f"Read{i}", [both("Doc", value("form", formats[i]))], [f"Out{i}"]) for i in (1, 2)
    ]


@pytest.mark.parametrize("cost", [0, 1])
def test_cycles_of_converters_end(cost, tmp_path):
    ontology = load(tmp_path, *converters(["Fa", "Fb", "Fc"], cost))

    found = list(
        kdplan.Task("Doc and form value Fa", ["Out2", "Out1"], ontology=ontology).workflows()
    )

    assert [names(workflow) for workflow in found] == [["FatoFb", "FbtoFc", "Read2", "Read1"]]


def test_twelve_facets_are_planned_and_unneeded_ones_do_not_count(tmp_path):
    text = [kinds("Doc")]
    for i in range(40):
        text.append(facet(f"f{i}", f"On{i}", f"Off{i}", stable=True))
        text.append(transformation(f"Set{i}", "Doc", both("Doc", value(f"f{i}", f"On{i}"))))
    ontology = load(tmp_path, *text)

    def goal(count):
        return " and ".join(["Doc", *(f"f{i} value On{i}" for i in range(count))])

    workflow = kdplan.plan("Doc", goal(12), ontology=ontology)
    assert sorted(names(workflow)) == sorted(f"Set{i}" for i in range(12))
    with pytest.raises(kdplan.LimitError, match="Limit reached"):
        kdplan.plan("Doc", goal(40), ontology=ontology, limit=20_000)


def test_a_search_that_cannot_finish_says_so():
    with pytest.raises(kdplan.LimitError, match=r"Limit reached.*Raise `limit`"):
        kdplan.plan(
            "ClassificationTable",
            "Classifier",
            use=["PCA", "MultinomialNaiveBayes"],
            limit=1000 // 2,
        )


def test_alternatives_are_lazy_distinct_and_cheapest_first():
    found = list(islice(kdplan.Task("RegressionTable", "Regressor").workflows(), 2000))

    assert len({(tuple(names(w)), tuple(s.inputs for s in w.steps)) for w in found}) == 2000
    assert [w.cost for w in found] == sorted(w.cost for w in found)
    for workflow in found:
        if workflow.steps[-1].spec.is_a("TreeAlgorithm") and workflow.cost < 6:
            assert not any(step.spec.is_a("ScalingAlgorithm") for step in workflow.steps)


def test_a_list_of_workflows_shows_as_a_table_of_drawings():
    page = kdplan.Task("RegressionTable", "Regressor").workflows().first(3)._repr_html_()

    assert "<table" in page
    assert page.count("<img") == 3


def test_the_narrowest_stated_cost_wins(tmp_path):
    ontology = load(
        tmp_path,
        kinds("Src", "Mid", "Out"),
        algorithm("Slow", ["Src"], ["Mid"], notes="kd:cost 5 ;"),
        algorithm("SlowA", under="Slow", notes="kd:edgeCost [ kd:consumer :End ; kd:cost 9 ] ;"),
        algorithm("SlowB", under="Slow", notes="kd:cost 7 ;"),
        algorithm("End", ["Mid"], ["Out"]),
    )

    def ranking(**costs):
        task = kdplan.Task("Src", "Out", ontology=ontology, **costs)
        return [(names(workflow)[0], workflow.cost) for workflow in task.workflows()]

    assert ranking() == [("SlowB", 8), ("SlowA", 15)]
    assert ranking(costs={"Slow": 2, "SlowB": 20}) == [("SlowA", 12), ("SlowB", 21)]
    assert ranking(edge_costs={("SlowA", "End"): 0}) == [("SlowA", 6), ("SlowB", 8)]


def test_tasks_and_workflows_pickle():
    task = kdplan.Task("RegressionTable", "Regressor", use="Ridge")
    workflow = task.plan()

    assert pickle.loads(pickle.dumps(task)).plan() == workflow
    assert pickle.loads(pickle.dumps(workflow)).steps[0].why == workflow.steps[0].why


def test_planning_needs_no_java_and_no_heavy_import(tmp_path):
    code = (
        f"import sys, kdplan; print(kdplan.plan({CSV!r}, 'contains only Rule').cost > 0, "
        "{'numpy', 'rdflib', 'networkx', 'owlready2', 'pyoxigraph'} & set(sys.modules))"
    )
    environment = {"PATH": "", "KDPLAN_CACHE": str(tmp_path)}

    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )

    assert done.stdout == "True set()\n", done.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"outputs": "Clasifier"}, "Did you mean Classifier"),
        ({"outputs": "PCA"}, "algorithm or family"),
        ({"outputs": []}, "no goal"),
        ({"outputs": "Classifier and Regressor"}, "Nothing can be"),
        ({"inputs": "Table and"}, "found the end"),
        ({"inputs": "Table (Dataset)"}, "expected 'and' or 'or'"),
        ({"inputs": "(" * 200}, "nests over"),
        ({"inputs": "Table and gaps value CSV"}, "Use one of: Complete, WithGaps"),
        ({"inputs": "Table and gaps min 2 Thing"}, "counts the values"),
        ({"inputs": "Table and not CompleteTable"}, "State the facet values"),
        ({"inputs": [[1, 2]]}, "kdplan.read"),
        ({"use": "pca"}, "Did you mean PCA"),
        ({"before": ["PCA", "Ridge"]}, "pair"),
        ({"method": "Nope"}, "No method"),
        ({"costs": {"PCA": 0.5}}, "whole number"),
        ({"max_steps": -1}, "whole number"),
        ({"allow_redundant": True}, "max_steps"),
        ({"costs": {"PCA": float("nan")}}, "whole number"),
        ({"costs": {"Ridge": 10**5000}}, "out of range"),
        ({"max_steps": -(10**5000)}, "out of range"),
        ({"limit": "many"}, "whole number"),
        ({"costs": [("PCA", 2)]}, "Give a dict"),
        ({"edge_costs": 0}, "Give a dict"),
        ({"edge_costs": {"PCA": 1}}, "pair"),
        ({"method": ["A", "B"]}, "one method"),
        ({"use_all_inputs": "no"}, "True or False"),
        ({"use": b"PCA"}, "name of an algorithm"),
        ({"outputs": None}, "no goal"),
        ({"ontology": "mine.ttl"}, "load_ontology"),
        ({"planner": "fast-downwrd"}, "Did you mean fast-downward"),
    ],
)
def test_a_bad_task_gets_advice(arguments, advice):
    with pytest.raises(kdplan.KdplanError, match=advice):
        kdplan.plan(**{"inputs": "RegressionTable", "outputs": "Regressor"} | arguments)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda task: task.workflows().first(-1), "whole number"),
        (lambda task: task.workflows().first(None), "whole number"),
        (lambda task: task.to_pddl(None), "local folder"),
        (lambda task: task.to_pddl("a\0b"), "local folder"),
        (lambda task: task.check(5), "Step 1 is 5"),
        (lambda task: task.check(kdplan.plan(["Table", "Model"], "Model")), "takes a goal"),
    ],
)
def test_a_careless_call_gets_advice(call, advice):
    with pytest.raises(kdplan.KdplanError, match=advice):
        call(kdplan.Task("RegressionTable", "Regressor"))


def test_generators_and_sets_serve_as_lists():
    names = ["PCA", "Ridge", "RobustScaler"]
    listed = kdplan.Task(["RegressionTable"], ["Regressor"], use=names)
    loose = kdplan.Task(iter(["RegressionTable"]), {"Regressor"}, use=set(names), avoid=None)

    assert loose.problem == listed.problem


def test_the_list_ends_although_ensembles_could_wrap_the_wanted_learner():
    numeric = (
        "RegressionTable and categories value Absent and dates value Absent and text value Absent"
    )
    task = kdplan.Task(numeric, "Regressor", use="LightGBMRegressor", limit=5000)

    assert {names(workflow)[-1] for workflow in task.workflows()} == {"LightGBMRegressor"}
