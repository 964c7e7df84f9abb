"""Seeded inputs of any size for everything.py. Each function writes into the working folder."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
from experience import fill
from synthetic import layered

import kdplan

SEED = 2027  # No default and no test was tuned on these draws.
ROOT = Path(__file__).resolve().parents[1]


def _random():
    return np.random.default_rng(SEED)


def _names(prefix, numbers):
    return np.char.add(prefix, np.asarray(numbers).astype(str))


def _people(rows):
    """Return an id, numbers with gaps, categories, a date, and two targets that depend on them."""
    random = _random()
    table = pd.DataFrame(random.normal(size=(rows, 8)).round(3)).add_prefix("x")
    signal = table.x0 + table.x1 * table.x2 + np.sin(2 * table.x3) + random.normal(size=rows)
    table = table.mask(random.random(table.shape) < 0.02)
    for name, count in {"plan": 3, "region": 12, "product": 150}.items():
        codes = random.zipf(1.5, rows) % count
        table[name], signal = _names(name, codes), signal + random.normal(size=count)[codes] / 2
    table["joined"] = np.datetime64("2020-01-01") + random.integers(2_000, size=rows)
    table["visits"], table["id"] = random.poisson(4, rows), _names("c", range(rows))
    return table, signal


def classes(rows):
    table, signal = _people(rows)
    table["y"] = np.where(signal > signal.quantile(0.7), "yes", "no")
    table.to_csv("data.csv", index=False)
    return table


def amounts(rows):
    table, signal = _people(rows)
    table.assign(y=signal.round(3)).to_csv("data.csv", index=False)


def unlabelled(rows):
    _people(rows)[0].to_csv("data.csv", index=False)


def workbook(rows):
    classes(rows).to_excel("data.xlsx", index=False)


def parquet(rows):
    classes(rows).to_parquet("data.parquet")


def wide(columns):
    table = pd.DataFrame(_random().normal(size=(300, columns)).round(3)).add_prefix("x")
    table.join((table.x0 + table.x1 > 0).rename("y")).to_csv("data.csv", index=False)


def texts(rows):
    random = _random()
    words = random.zipf(1.3, (rows, 20)) % 5_000
    labels = (words == 7).any(axis=1) ^ (random.random(rows) < 0.1)
    notes = [" ".join(row) for row in _names("word", words)]
    pd.DataFrame({"note": notes, "y": labels}).to_csv("data.csv", index=False)


def model(rows):
    kdplan.run(classes(5_000), "Classifier", target="y", folds=2).save("model")
    classes(rows)


def baskets(count):
    items = _random().zipf(1.2, (count, 5)) % 1_000
    items = np.hstack([items, items[:, :2] + 1_000])  # Two items bring a companion each.
    Path("data.txt").write_text("\n".join(",".join(set(row)) for row in _names("item", items)))


def related(orders):
    random, count = _random(), orders // 10
    table = pd.DataFrame(
        {
            "customer": random.integers(count, size=orders),
            "total": random.gamma(2, 20, orders).round(2),
            "state": random.choice(["paid", "open", "returned"], orders, p=[0.8, 0.13, 0.07]),
        }
    )
    customers = pd.DataFrame({"id": range(count), "age": random.integers(18, 80, count)})
    returned = customers.id.isin(table.customer[table.state == "returned"])
    customers["y"] = returned ^ (random.random(count) < 0.1)
    Path("shop").mkdir()
    customers.to_csv("shop/customers.csv", index=False)
    table.to_csv("shop/orders.csv", index=False)


def designs(count):
    make = runpy.run_path(str(ROOT / "examples/cad/make_designs.py"))["make_designs"]
    Path("cad").mkdir()
    Path("cad/designs.ttl").write_text(make(count, seed=SEED))
    Path("cad/cad.ttl").write_bytes((ROOT / "examples/cad/cad.ttl").read_bytes())


def facts(count):
    random, examples = _random(), {True: [], False: []}
    lines = [":- modeh(1, east(+train)).", ":- modeb(*, car(+train, -car))."]
    lines += [f":- modeb(1, {name}(+car))." for name in ("short", "closed", "loaded")]
    for train in range(count):
        cars = random.random((random.integers(1, 5), 3)) < 0.5
        for place, car in enumerate(cars):
            lines.append(f"car(t{train}, c{train}_{place}).")
            held = np.array(["short", "closed", "loaded"])[car]
            lines += [f"{name}(c{train}_{place})." for name in held]
        examples[bool(cars[:, :2].all(axis=1).any())].append(f"east(t{train}).")
    for suffix, text in {"b": lines, "f": examples[True], "n": examples[False]}.items():
        Path(f"trains.{suffix}").write_text("\n".join(text))


def genes(count):
    """Write 40 samples, and a tree of half as many terms as genes. One branch differs."""
    random, terms = _random(), count // 2
    ids = [f"GO:{term:07}" for term in range(terms)]
    stanzas = [
        f"[Term]\nid: {ids[i]}\nname: term {i}\n" + (f"is_a: {ids[(i - 1) // 4]}\n" if i else "")
        for i in range(terms)
    ]
    Path("terms.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    names, held = _names("G", range(count)), random.integers(terms, size=(count, 8))
    held[: count // 20, 0] = 30
    pairs = {"gene": names.repeat(8), "term": np.array(ids)[held.ravel()]}
    pd.DataFrame(pairs).to_csv("annotations.csv", index=False)
    levels, samples = random.normal(8, 1, (count, 40)), _names("s", range(40))
    levels[: count // 20, :20] += 2
    pd.DataFrame(levels.round(3), names, samples).to_csv("levels.csv", index_label="gene")
    pd.DataFrame({"sample": samples, "y": ["a"] * 20 + ["b"] * 20}).to_csv("y.csv", index=False)


def scenario(instances):
    random, names = _random(), pd.Index(_names("i", range(instances)), name="instance_id")
    features = pd.DataFrame(random.normal(size=(instances, 20)).round(3), names).add_prefix("f")
    seconds = np.exp(features.iloc[:, :8] + random.normal(size=(instances, 8)) / 2).round(3)
    runs = seconds.rename_axis(columns="algorithm").stack().rename("runtime")
    Path("solvers").mkdir()
    features.to_csv("solvers/feature_values.csv")
    runs.to_csv("solvers/algorithm_runs.csv")
    Path("solvers/description.txt").write_text(
        "scenario_id: solvers\nperformance_measures: [runtime]\nmaximize: [false]\n"
        "performance_type: [runtime]\nalgorithm_cutoff_time: 20\n"
    )


def runs(count):
    with kdplan.Experience("lab.db") as lab:
        fill(lab, count)


def ontology(algorithms, most_inputs=3):
    """Write layers of types, with `Start` under each of the first and `End` above the last."""
    first, last = layered(Path("mine.ttl"), algorithms, SEED, most_inputs)
    with open("mine.ttl", "a") as file:
        print(f"\n:Start a owl:Class ; rdfs:subClassOf :{' , :'.join(first)} .", file=file)
        print(":End a owl:Class ; rdfs:subClassOf kd:Knowledge .", file=file)
        print(*(f":{name} rdfs:subClassOf :End ." for name in last[:3]), sep="\n", file=file)


def loaded_ontology(algorithms):
    ontology(algorithms)
    kdplan.load_ontology("mine.ttl")


def chains(algorithms):
    """Give each algorithm one input. With more, Fast Downward needs minutes for 2,000."""
    ontology(algorithms, most_inputs=1)
    kdplan.load_ontology("mine.ttl")


def ape(tools):
    """Write an APE domain whose tools each turn one of a fifth as many types into another."""
    types, under = tools // 5, "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
    pairs = [("Tool", "Tools"), *((f"T{i}", "Data") for i in range(types))]
    Path("taxonomy.owl").write_text("\n".join(f"<t:{a}> {under} <t:{b}> ." for a, b in pairs))
    functions = [
        {
            "id": f"tool{i}",
            "taxonomyOperations": ["Tool"],
            "inputs": [{"Data": [f"T{i % types}"]}],
            "outputs": [{"Data": [f"T{made}"]}],
        }
        for i, made in enumerate(_random().integers(types, size=tools))
    ]
    Path("tools.json").write_text(json.dumps({"functions": functions}))
    config = {
        "ontology_path": "taxonomy.owl",
        "ontologyPrefixIRI": "t:",
        "dataDimensionsTaxonomyRoots": ["Data"],
        "tool_annotations_path": "tools.json",
        "solution_length": {"min": 1, "max": 8},
        "inputs": [{"Data": ["T0"]}],
        "outputs": [{"Data": ["T1"]}],
    }
    Path("config.json").write_text(json.dumps(config))


def nothing(size):
    pass
