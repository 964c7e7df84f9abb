"""Choosing an algorithm for each problem instance. Importing this registers the operators."""

from kdplan.operators.portfolio.models import nearest_instances, performance_forest
from kdplan.operators.portfolio.selector import BestPredictedSelection
from kdplan.operators.registry import register

register("nearest_instances")(nearest_instances)
register("performance_forest")(performance_forest)
register("best_predicted_selection")(BestPredictedSelection)
