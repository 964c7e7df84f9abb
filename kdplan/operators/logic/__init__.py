"""First-order mining: converters to facts, features built from modes, rules and subgroups."""

from kdplan.operators.logic import converters, propositional, rules, subgroups
from kdplan.operators.registry import register

register("mode_declarations")(converters.mode_declarations)
register("sort_theory")(converters.sort_theory)
register("relational_facts")(converters.relational_facts)
register("example_facts")(converters.example_facts)
register("tables_to_facts")(converters.tables_to_facts)
register("facts_to_tables")(converters.FactsToTables)
register("first_order_features")(propositional.FirstOrderFeatures)
register("first_order_rules")(rules.FirstOrderRuleLearner)
register("first_order_subgroups")(subgroups.first_order_subgroups)
