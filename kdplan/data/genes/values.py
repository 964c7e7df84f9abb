"""The knowledge that genomics workflows start from. Genes and terms are identified by text."""

from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from kdplan.data.cells import count

# A public reader and its keywords, for a script that is to repeat the reading.
Call = tuple[str, dict[str, Any]]


def call_of(reader: str, **keywords: Any) -> Call | None:
    """Return a call with the keywords that were given, or None if one of them holds data."""
    given = {key: fspath(v) if isinstance(v, PathLike) else v for key, v in keywords.items()}
    plain = all(isinstance(value, str | int | None) for value in given.values())
    return (reader, {key: v for key, v in given.items() if v is not None}) if plain else None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExpressionMatrix:
    """Expression levels, with a row for each probe or gene and a column for each sample."""

    values: np.ndarray  # NaN for a gap.
    genes: np.ndarray  # The gene of each row. Several rows may measure one gene.
    labels: pd.Series  # The class of each sample, indexed by its name.
    logged: bool
    symbols: dict[str, str] = field(default_factory=dict)  # Readable names, by gene.
    call: Call | None = None
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __repr__(self) -> str:
        classes = ", ".join(f"{n} {label}" for label, n in self.labels.value_counts().items())
        size = f"{count(len(self.genes), 'row')} for {count(len(set(self.genes)), 'gene')}"
        return f"<ExpressionMatrix {self.name}: {size}, samples {classes}>"

    def describe(self) -> str:
        """Return the matrix as a class of knowledge, in Manchester syntax."""
        scale = "LogarithmicScale" if self.logged else "LinearScale"
        rows = "RowPerGene" if len(set(self.genes)) == len(self.genes) else "RowPerProbe"
        return f"ExpressionMatrix and expressionScale value {scale} and expressionRows value {rows}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GeneSelection:
    """Sets of genes that stand out, and the population that they were picked from."""

    sets: dict[str, tuple[str, ...]]  # By what sets them apart, such as "higher in AML".
    population: tuple[str, ...] | None  # None stands for every annotated gene.
    listed: bool = False  # The user wrote the population down.
    call: Call | None = None
    symbols: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(genes):,} {outcome}" for outcome, genes in self.sets.items())
        among = "" if self.population is None else f", among {len(self.population):,}"
        return f"<GeneSelection {self.name}: {sizes}{among}>"

    def describe(self) -> str:
        """Return the selection as a class of knowledge."""
        return "GeneSelection"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GeneAnnotations:
    """Which terms describe which genes, as stated."""

    pairs: pd.DataFrame  # Distinct rows of `gene` and `term`.
    symbols: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __repr__(self) -> str:
        genes, terms = (count(self.pairs[noun].nunique(), noun) for noun in ("gene", "term"))
        return f"<GeneAnnotations {self.name}: {genes}, {terms}>"

    def describe(self) -> str:
        """Return the annotations as a class of knowledge."""
        return "GeneAnnotations"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TermGraph:
    """The live terms of an ontology, and the links from each to more general ones."""

    terms: pd.DataFrame  # `name` and `namespace`, indexed by id.
    links: pd.DataFrame  # `term`, `relation` ("is_a" or "part_of") and `parent`.
    renamed: dict[str, str]  # The live term for each merged or replaced id.
    notes: tuple[str, ...] = ()
    name: str = "data"

    def __repr__(self) -> str:
        size = f"{count(len(self.terms), 'term')}, {count(len(self.links), 'link')}"
        return f"<TermGraph {self.name}: {size}>"

    def describe(self) -> str:
        """Return the ontology as a class of knowledge."""
        return "TermGraph"
