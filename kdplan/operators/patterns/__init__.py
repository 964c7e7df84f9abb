"""Readable knowledge: itemsets, association rules, subgroups and rule lists.

The searches (`apriori`, `associations`, `subgroup_search`, `subgroup_selection`, `covering`) are
pure functions of packed bitsets and know nothing of tables. The other modules turn columns into
bitsets, and results back into the user's words.
"""

from kdplan.operators.patterns import baskets, rule_list, subgroups, transactions
from kdplan.operators.registry import register

register("equal_frequency_discretiser")(transactions.EqualFrequencyDiscretiser)
register("equal_width_discretiser")(transactions.EqualWidthDiscretiser)
register("table_to_transactions")(transactions.table_to_transactions)
register("frequent_itemsets")(baskets.frequent_itemsets)
register("association_rules")(baskets.association_rules)
register("subgroups")(subgroups.subgroups)
register("rule_list")(rule_list.RuleList)
