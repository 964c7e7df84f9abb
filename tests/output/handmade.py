"""Workflows built without the planner."""

from kdplan.expressions import KD, Compound, all_of
from kdplan.knowledge import Algorithm, Description, Port
from kdplan.workflow.dag import GIVEN, Source, Step, assemble


def described(kind, **facets):
    stated = sorted((KD + facet, (KD + value,)) for facet, value in facets.items())
    return Description(KD + kind if isinstance(kind, str) else kind, tuple(stated))


def step(name, inputs, outputs, roles=None, **parameters):
    ports = tuple(Port(KD + role, KD + "Knowledge") for role in roles or ["input"] * len(inputs))
    made = tuple(Port(KD + "output", output.kind) for output in outputs)
    spec = Algorithm(iri=KD + name, name=name, inputs=ports, outputs=made)
    operator = f"sklearn.{name}" if parameters else ""
    return Step(spec, tuple(inputs), tuple(outputs), operator, tuple(sorted(parameters.items())))


def chain(**parameters):
    """Impute, then learn."""
    table = {"targetKind": "Classes", "categories": "Absent", "size": "Small"}
    steps = [
        step("Imputer", [Source(GIVEN)], [described("Table", gaps="Complete", **table)]),
        step("Learner", [Source(0)], [described("Classifier")], **parameters),
    ]
    return assemble([described("Table", **table)], steps, [Source(1)], 2)


def branching():
    """Two outputs, named roles, one object at two ports, a viewer, two goals, an unused input."""
    rules = all_of([KD + "MiningResult", Compound("only", (KD + "Rule",), KD + "contains")])
    inputs = [described("Dataset", format="CSV"), described("Ontology"), described("Spare")]
    steps = [
        step("Split", [Source(GIVEN, 0)], [described("Facts"), described("Examples")]),
        step("Modes", [Source(GIVEN, 1)], [described("Bias", format="Prolog")]),
        step(
            "RuleLearner",
            [Source(0, 0), Source(0, 1), Source(1)],
            [described(rules)],
            ["background", "examples", "input"],
        ),
        step("Compare", [Source(0, 1), Source(0, 1)], [described("Evaluation")], ["left", "right"]),
        step("Viewer", [Source(2)], []),
    ]
    return assemble(inputs, steps, [Source(2), Source(3)], 7)
