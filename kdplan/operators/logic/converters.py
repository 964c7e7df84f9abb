"""The four converters from a semantic dataset to the parts of a theory."""

from kdplan.data.logic.semantic import SemanticDataset
from kdplan.data.logic.theory import Theory


def mode_declarations(data: SemanticDataset) -> Theory:
    """Return the modes that the domains and ranges of the properties allow."""
    return Theory(modes=data.base.modes, names=data.names, name=data.name)


def sort_theory(data: SemanticDataset) -> Theory:
    """Return the taxonomies of classes and properties, as rules."""
    return Theory(rules=data.base.rules, names=data.names, name=data.name)


def relational_facts(data: SemanticDataset) -> Theory:
    """Return the annotations as facts."""
    return Theory(facts=data.base.facts, names=data.names, name=data.name)


def example_facts(data: SemanticDataset) -> Theory:
    """Return the identifiers of the examples as facts of the target predicate."""
    return Theory(head=data.head, examples=data.examples, names=data.names, name=data.name)
