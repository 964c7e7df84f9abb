"""Write docs/catalogue.md from the ontology: python docs/make_catalogue.py."""

from pathlib import Path

from kdplan.expressions import KD, conjuncts, local_name, to_manchester
from kdplan.knowledge import Algorithm, Parameter
from kdplan.ontology.load import load_ontology
from kdplan.ontology.ontology import Ontology

# An algorithm is listed under the first heading whose family it falls under.
HEADINGS = {
    "ReadingAlgorithm": "Reading",
    "DateEncodingAlgorithm": "Dates",
    "TextEncodingAlgorithm": "Text",
    "CategoryEncodingAlgorithm": "Categories",
    "ImputationAlgorithm": "Gaps",
    "ScalingAlgorithm": "Scaling",
    "DiscretisingAlgorithm": "Discretising",
    "ClassWeighting": "Weighting",
    "SelectionAlgorithm": "Selection",
    "ExpansionAlgorithm": "Expansion",
    "ReductionAlgorithm": "Reduction",
    "ClassificationAlgorithm": "Classification",
    "RegressionAlgorithm": "Regression",
    "CalibrationAlgorithm": "Calibration",
    "EnsembleAlgorithm": "Ensembles",
    "CrossValidation": "Evaluation",
    "ClusteringAlgorithm": "Clustering",
    "OutlierDetectionAlgorithm": "Outliers",
    "PatternMiningAlgorithm": "Patterns",
    "PerformanceModellingAlgorithm": "Performance models",
    "NamedAlgorithm": "Rule learners, converters and others",
}
INTRODUCTION = """# Catalogue

The {count} bundled algorithms. `python docs/make_catalogue.py` writes this page from `ontologies/`.

Any algorithm or family here can be named in `use`, `avoid` and `parameters`
(see [Running](running.md)). An algorithm tolerates whatever its needs do not rule out. A parameter
is shown with its default and, in brackets, the range worth searching; with no default, the
operator chooses. A scikit-learn estimator also takes its other parameters.
"""


def needs(algorithm: Algorithm, ontology: Ontology) -> str:
    """Say what each port asks for, leaving out what the rest of it implies."""
    ports = []
    for port in algorithm.inputs:
        parts = conjuncts(port.type)
        named = [part for part in parts if isinstance(part, str)]
        kept = [p for p in parts if not any(n != p and ontology.entails(n, p) for n in named)]
        ports.append(", ".join(map(to_manchester, kept)))
    return "; ".join(ports)


def setting(parameter: Parameter) -> str:
    text = parameter.keyword + ("" if parameter.default is None else f"={parameter.default!r}")
    if parameter.low is not None and parameter.high is not None:
        return f"`{text}` ({parameter.low:g} to {parameter.high:g})"
    return f"`{text}`" + (
        f" ({', '.join(map(str, parameter.choices))})" if parameter.choices else ""
    )


def page() -> str:
    ontology = load_ontology()
    definitions = {term.iri: term.definition for term in ontology.catalogue.terms}
    left = sorted(ontology.catalogue.algorithms, key=lambda algorithm: algorithm.name)
    lines = [INTRODUCTION.format(count=len(left))]
    for family, heading in HEADINGS.items():
        members = [algorithm for algorithm in left if algorithm.is_a(family)]
        left = [algorithm for algorithm in left if algorithm not in members]
        lines += [
            f"## {heading}",
            "",
            "| Algorithm | What it does | Needs | Parameters |",
            "|---" * 4 + "|",
        ]
        for each in members:
            parameters = ", ".join(map(setting, each.parameters))
            cells = f"`{each.name}`", definitions[each.iri], needs(each, ontology), parameters
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    families = {
        family for a in ontology.catalogue.algorithms for family in a.families if family != a.iri
    }
    lines += ["## Families", "", "| Family | Definition |", "|---|---|"]
    shown = sorted(families - {KD + "Algorithm", KD + "NamedAlgorithm"})
    lines += [f"| `{local_name(family)}` | {definitions[family]} |" for family in shown]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("catalogue.md").write_text(page(), encoding="utf-8")
