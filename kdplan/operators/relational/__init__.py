"""From related tables to one table. Importing this package registers the operators."""

from kdplan.operators.registry import register
from kdplan.operators.relational.aggregation import KeyPathAggregation
from kdplan.operators.relational.wordification import Wordification

register("key_path_aggregation")(KeyPathAggregation)
register("wordification")(Wordification)
