"""Learn weighted first-order rules in one domain, and map and revise them for another."""

import kdplan
from kdplan_transfer import operators
from kdplan_transfer.domains import SourceDomain, SourceSchema, read_domain, read_source
from kdplan_transfer.rules import WeightedRules

__all__ = ["SourceDomain", "WeightedRules", "plugin", "read_domain", "read_source"]

plugin = kdplan.Plugin(
    operators={
        "learn_source": operators.SourceRuleLearner,
        "map": operators.PredicateMapping,
        "revise": operators.RuleRevision,
    },
    readers={"domain": read_domain, "source": read_source},
    types=[SourceSchema, WeightedRules],
)
