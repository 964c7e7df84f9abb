import json
import random
from itertools import product

import pytest

import kdplan

from . import oracle
from .ttl import names

CASES = [
    "geogmt-0",
    "imagemagick-1",
    "imagemagick-2",
    "proteomics-1",
    "proteomics-1-extended",
    "proteomics-3",
    "quangis-1",
]


@pytest.mark.parametrize("case", CASES)
def test_the_tool_multisets_equal_apes(case, shared_data):
    answer = json.loads((shared_data / "ape" / "cases" / f"{case}.answer.json").read_text())

    task = kdplan.read_ape(shared_data / "ape" / "cases" / f"{case}.json")

    assert len(task.ontology.catalogue.algorithms) == answer["tools_loaded"]
    found = {tuple(sorted(names(workflow))) for workflow in task.workflows()}
    assert found == {tuple(sorted(tools)) for tools in answer["tool_multisets"]}


def test_all_of_bio_tools_gives_a_workflow_and_lists_what_was_left_out(shared_data):
    task = kdplan.read_ape(shared_data / "ape/MassSpectometry/No1/config_full_bio.tools.json")

    assert names(task.plan())[1:] == ["masswiz", "rt"]
    assert all("left out" in note for note in task.notes)
    assert task.notes


TYPES = {"Data": ["A", "B", "C"], "A": ["A1", "A2"], "Tools": ["F", "G"]}
TEMPLATES = {
    **dict.fromkeys(["use_m", "nuse_m", "last_m", "not_repeat_op", "unique_inputs"], "m"),
    **dict.fromkeys(["ite_m", "itn_m", "depend_m", "next_m", "prev_m"], "mm"),
    **dict.fromkeys(["connected_op", "not_connected_op"], "mm"),
    **{"use_t": "t", "nuse_t": "t", "use_ite_t": "tt", "use_itn_t": "tt"},
    **{"operationInput": "mt", "operation_output": "mt"},
}


def write_domain(folder, tools, constraints=(), **settings):
    """Write a domain; a tool is (family, input types, output types), each type a list of names."""
    triples = [
        f"<http://t/{c}> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <http://t/{p}> ."
        for p, cs in TYPES.items()
        for c in cs
    ]
    (folder / "taxonomy.owl").write_text("\n".join(triples))
    functions = [
        {
            "id": name,
            "taxonomyOperations": [family],
            "inputs": [{"Data": t} for t in ins],
            "outputs": [{"Data": t} for t in outs],
        }
        for name, (family, ins, outs) in tools.items()
    ]
    (folder / "tools.json").write_text(json.dumps({"functions": functions}))
    (folder / "constraints.json").write_text(json.dumps({"constraints": list(constraints)}))
    config = {
        "ontology_path": "./taxonomy.owl",
        "ontologyPrexifIRI": "http://t/",
        "dataDimensionsTaxonomyRoots": "Data",
        "tool_annotations_path": "tools.json",
        "constraints_path": "constraints.json",
        "solution_length": {"min": "1", "max": "3"},
        "inputs": [{"Data": "A"}],
        "outputs": [{"Data": "B"}],
    }
    (folder / "config.json").write_text(json.dumps(config | settings))
    return folder / "config.json"


def every_sequence(tools, rules, given, goal, strict, use_inputs, use_outputs):
    """Return the DAGs of all valid sequences, following APE's definitions to the letter."""

    def under(name):
        return {name}.union(*map(under, TYPES.get(name, ())))

    def choices(declared):
        return (
            declared if strict else [t for name in declared for t in under(name) if t not in TYPES]
        )

    def holds(template, a, b, steps, types, target):
        tool = [{name, tools[name][0]} for name, _ in steps]
        reads = [{types[s] for s in sources} for _, sources in steps] + [{types[target]}]
        if TEMPLATES[template][0] == "t":
            first, second = ([i for i, r in enumerate(reads) if r & under(x)] for x in (a, b))
        else:
            first, second = ([i for i, t in enumerate(tool) if x in t] for x in (a, b))
        edge = any(s in first for j in second if j < len(steps) for s, _ in steps[j][1])
        made = {t for (i, _), t in types.items() if i in first}
        followed = [any(j > i for j in second) for i in first]
        own = [steps[i] for i in first if i < len(steps)]
        return {
            "use": bool(first),
            "nuse": not first,
            "last": len(steps) - 1 in first,
            "ite": all(followed),
            "itn": not any(followed),
            "depend": all(any(j < i for j in second) for i in first),
            "next": all(i + 1 in second for i in first),
            "prev": all(i - 1 in second for i in first),
            "connected_op": edge,
            "not_connected_op": not edge,
            "not_repeat_op": len({name for name, _ in own}) == len(own),
            "unique_inputs": all(len(set(sources)) == len(sources) for _, sources in own),
            "operationInput": any(reads[i] & under(b) for i in first),
            "operation_output": bool(made & under(b)),
        }[template.split("_")[-2] if template[-2:] in ("_m", "_t") else template]

    def fitting(types, port):
        return [source for source, name in types.items() if any(name in under(p) for p in port)]

    found, test = set(), {"all": all, "one": any, "none": lambda _: True}

    def extend(steps, types):
        for target in (source for source in fitting(types, goal) if source[0] >= 0):
            read = {target, *(source for _, sources in steps for source in sources)}
            outputs = [[s in read for s in types if s[0] == i] for i in range(len(steps))]
            if (
                test[use_inputs]((-1, i) in read for i in range(len(given)))
                and all(test[use_outputs](used) for used in outputs if used)
                and all(holds(t, ps[0], ps[-1], steps, types, target) for t, ps in rules)
            ):
                found.add(oracle.canonical(steps, [target]))
        for name, (_, ins, outs) in tools.items() if len(steps) < 3 else ():
            for sources, made in product(
                product(*(fitting(types, p) for p in ins)), product(*map(choices, outs))
            ):
                extend(
                    [*steps, (name, sources)],
                    types | {(len(steps), i): t for i, t in enumerate(made)},
                )

    for start in product(*map(choices, given)):
        extend([], {(-1, i): name for i, name in enumerate(start)})
    return found


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_template_agrees_with_trying_every_sequence(template, tmp_path):
    total = 0
    for seed in range(8):
        rng = random.Random(f"{template}{seed}")

        def types(*counts, rng=rng):
            names = ["A", "A", "A1", "B", "B", "C"]
            return [
                sorted(set(rng.sample(names, rng.choice([1, 1, 2]))))
                for _ in range(rng.choice(counts))
            ]

        tools = {
            f"t{i}": (
                rng.choice("FG"),
                types(0, 1, 1, 1, 2),
                types(0, 1, 1, 1, 1, 1, 2 if i == 0 else 1),
            )
            for i in range(4)
        }
        tools = {name: tool for name, tool in tools.items() if tool[1] or tool[2]}
        pools = {"m": ["F", "G", *tools], "t": ["A", "A1", "B", "C"]}
        chosen = [template, *rng.sample(sorted(TEMPLATES), rng.randint(0, 1))]
        rules = [(t, [rng.choice(pools[sort]) for sort in TEMPLATES[t]]) for t in chosen]
        given, (goal,), strict = types(1, 1, 2), types(1), rng.random() < 0.5
        uses = rng.choice(["all", "one", "none"]), rng.choice(["all", "one", "one", "none"])
        entries = [
            {
                "constraintid": t,
                "parameters": [
                    {"Data" if s == "t" else "Tools": p}
                    for s, p in zip(TEMPLATES[t], ps, strict=True)
                ],
            }
            for t, ps in rules
        ]
        config = write_domain(
            tmp_path,
            tools,
            entries,
            inputs=[{"Data": t} for t in given],
            outputs=[{"Data": goal}],
            strict_tool_annotations=strict,
            use_workflow_input=uses[0],
            use_all_generated_data=uses[1],
        )

        workflows = list(kdplan.read_ape(config).workflows())

        found = [
            oracle.canonical([(s.algorithm, s.inputs) for s in w.steps], w.goals) for w in workflows
        ]
        assert sorted(found) == sorted(every_sequence(tools, rules, given, goal, strict, *uses)), (
            seed
        )
        total += len(found)
    assert total


TOOL = {"t": ("F", [["A"]], [["B"]])}


@pytest.mark.parametrize(
    ("constraints", "settings", "cause"),
    [
        ([{"constraintid": "SLTLx", "formula": "F true"}], {}, "SLTLx formulas are not supported"),
        ([{"constraintid": "use_mm"}], {}, "Did you mean use_m"),
        ([{"constraintid": "ite_m", "parameters": [{"Tools": "F"}]}], {}, "takes 2 parameters"),
        ([], {"inputs": [{"Data": "A11"}]}, "no class A11.*Did you mean A1"),
        ([], {"solution_length": {}}, "'min' is missing"),
        ([], {"use_workflow_input": "some"}, "Write one of"),
        ([], {"ontology_path": "http://127.0.0.1:9/t.owl"}, "fetches nothing"),
        ([], {"tool_annotations_path": "taxonomy.owl"}, "not JSON"),
    ],
)
def test_a_bad_configuration_is_told_why(constraints, settings, cause, tmp_path):
    with pytest.raises(kdplan.KdplanError, match=cause):
        kdplan.read_ape(write_domain(tmp_path, TOOL, constraints, **settings))


def test_a_tool_with_an_unknown_type_is_left_out_with_a_note(tmp_path):
    task = kdplan.read_ape(write_domain(tmp_path, TOOL | {"odd": ("F", [["Z"]], [["B"]])}))

    assert task.notes == ("odd was left out. The taxonomy has no class Z.",)
    assert names(task.plan()) == ["t"]
