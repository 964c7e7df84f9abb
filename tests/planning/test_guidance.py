"""Methods, hand-made workflows, and explanations."""

import pytest

import kdplan
from kdplan import Source

from .ttl import algorithm, both, facet, kinds, load, names, transformation, value

ON = {"washed": "Washed", "cut": "Cut", "salted": "Salted"}


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    def food(*facets):
        return both("Food", *(value(name, ON[name]) for name in facets))

    return load(
        tmp_path_factory.mktemp("kitchen"),
        kinds("Food", "Stock", "Soup", "Salad", "Bones", "Cake"),
        *(facet(name, on, f"Not{on}", stable=True) for name, on in ON.items()),
        facet("ripe", "Ripe", "Green"),
        transformation("Wash", "Food", food("washed")),
        transformation("Salt", "Food", food("salted")),
        transformation("Cutting", "Food", food("cut")),
        algorithm("Slice", under="Cutting"),
        algorithm("Grate", under="Cutting"),
        algorithm("Toss", [food("washed", "cut")], ["Salad"]),
        algorithm("Simmer", ["Bones"], ["Stock"]),
        algorithm("Boil", ["Stock", food("cut")], ["Soup"]),
        algorithm("Bake", [both("Food", value("ripe", "Ripe"))], ["Cake"]),
        kinds("Prepare", "Season", under=["kd:Method"]),
        ":Prepare kd:subTasks ( :Wash :Cutting ) . :Season kd:subTasks ( :Prepare :Salt :Toss ) .",
    )


def task(kitchen, inputs="Food", outputs="Salad", **options):
    return kdplan.Task(inputs, outputs, ontology=kitchen, **options)


def test_a_nested_method_fixes_the_order_of_its_sub_tasks(kitchen):
    found = [names(workflow) for workflow in task(kitchen, method="Season").workflows()]

    assert sorted(found) == [["Wash", cut, "Salt", "Toss"] for cut in ("Grate", "Slice")]


def test_a_method_inside_itself_is_refused(tmp_path):
    with pytest.raises(kdplan.OntologyError, match="Loop is a sub-task of itself"):
        load(tmp_path, kinds("Loop", under=["kd:Method"]), ":Loop kd:subTasks ( kd:PCA :Loop ) .")


def test_a_partial_workflow_gets_the_steps_it_lacks(kitchen):
    assert names(task(kitchen).complete(["Slice", "Salt", "Wash"])) == [
        "Slice",
        "Salt",
        "Wash",
        "Toss",
    ]

    workflow = task(kitchen, ["Food", "Food", "Bones"], "Soup").complete(
        [("Salt", "input 2"), ("Grate", "step 1"), ("Boil", None, None)]
    )

    assert names(workflow) == ["Simmer", "Salt", "Grate", "Boil"]
    assert workflow.unused_inputs == (0,)


def test_a_planned_workflow_passes_the_check_and_is_complete(kitchen):
    soup = task(kitchen, ["Bones", "Food"], "Soup")
    workflow = soup.plan()

    assert (
        soup.check(workflow) == soup.check(names(workflow)) == soup.complete(workflow) == workflow
    )


@pytest.mark.parametrize(
    ("steps", "options", "step", "cause"),
    [
        (["Slice", "Toss"], {}, 1, r"Step 2 \(Toss\) cannot run.*washed is unknown"),
        (["Wash", "Salt", "Slice", "Toss"], {}, 1, r"Salt\) is redundant"),
        (["Wash", "Slice", ("Salt", "input 1"), "Toss"], {}, 2, "feeds no goal"),
        (["Wash", "Slice", "Toss"], {"avoid": "Slice"}, 1, "breaks the constraint 'avoid Slice'"),
        (["Wash", "Slice", "Toss"], {"before": [("Cutting", "Wash")]}, 1, "Cutting before Wash"),
        (["Wash", "Slice"], {}, None, "misses a goal"),
        ([("Wash", "step 2"), "Slice"], {}, 0, "no input or earlier step"),
        ([("Wash", "input 1", "input 1")], {}, 0, "1 input ports, not 2"),
        ([("Wash", "the food")], {}, 0, "Write 'input 1'"),
    ],
)
def test_the_check_names_the_wrong_step(kitchen, steps, options, step, cause):
    with pytest.raises(kdplan.InvalidWorkflowError, match=cause) as caught:
        task(kitchen, **options).check(steps)

    assert caught.value.step == step


def test_next_steps_come_with_the_goals_that_they_can_lead_to(kitchen):
    dinner = task(kitchen, ["Food", "Bones"], ["Salad", "Soup"], avoid="Grate")

    assert {step.algorithm: step.goals for step in dinner.next_steps()} == {
        **dict.fromkeys(["Wash", "Salt", "Slice"], ("Salad", "Soup")),
        "Simmer": ("Soup",),
    }
    later = {step.algorithm: step for step in dinner.next_steps(["Wash", "Slice"])}
    assert later["Toss"] == ("Toss", (Source(1),), ("Salad",))
    assert "Boil" not in later


@pytest.mark.parametrize(
    ("goal", "options", "explanation"),
    [
        ("Soup", {}, "Boil needs Stock, and for that Simmer needs Bones.*give it as an input"),
        ("Cake", {}, "nearest reachable knowledge is Food.*ripe is unknown, not Ripe"),
        ("Salad", {"avoid": ["Salt", "Cutting"]}, "'avoid Cutting' blocks the goal"),
        ("Salad", {"max_steps": 2}, "'at most 2 steps' blocks.*workflow of .*Toss"),
        ("Salad", {"use": "Salt", "max_steps": 3}, "'use Salt' and 'at most 3 steps' cannot hold"),
        ("Salad", {"use": "Simmer"}, "'use Simmer' blocks the goal.\nSimmer needs Bones"),
    ],
)
def test_no_workflow_names_what_blocks_the_goal(kitchen, goal, options, explanation):
    with pytest.raises(kdplan.NoWorkflowError, match=f"(?s){explanation}"):
        task(kitchen, "Food", goal, **options).plan()


def test_an_unlabelled_table_is_told_that_it_lacks_a_target():
    with pytest.raises(kdplan.NoWorkflowError, match="targetKind is NoTarget, not Classes"):
        kdplan.plan("Table and targetKind value NoTarget", "Classifier")


def test_each_step_says_why_it_is_there(kitchen):
    why = {step.algorithm: step.why for step in task(kitchen, use="Salt").plan().steps}

    assert why["Salt"] == "The task says: use Salt."
    assert why["Toss"] == "It makes the goal Salad."
    assert why["Wash"] == "Toss needs washed to be Washed; without this step it is unknown."


def test_an_optional_step_says_what_it_may_benefit():
    ready = "RegressionTable and NumericTable and MetricTable and ScaledTable and CompleteTable"

    workflow = kdplan.Task(ready, "Regressor").check(["PCA", "KNeighborsRegressor"])

    assert workflow.steps[0].why == "It is optional, and may benefit KNeighborsRegressor."
