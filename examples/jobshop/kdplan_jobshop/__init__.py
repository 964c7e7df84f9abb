"""Predict how two dispatching rules schedule a job shop (Abreu, Soares and Valente, 2008)."""

import kdplan
from kdplan_jobshop import features, prediction, schedules
from kdplan_jobshop.generators import generate
from kdplan_jobshop.instances import Instance, Instances, InstanceSchema
from kdplan_jobshop.reading import read_instances
from kdplan_jobshop.schedules import giffler_thompson, job_ends, makespans

__all__ = [
    "Instance",
    "Instances",
    "generate",
    "giffler_thompson",
    "job_ends",
    "makespans",
    "plugin",
    "read_instances",
]

plugin = kdplan.Plugin(
    operators={
        "infinite_capacity": schedules.infinite_capacity,
        "giffler_thompson": schedules.Dispatch,
        "distance_features": features.distance_features,
        "queue_features": features.queue_features,
        "gap_table": prediction.gap_table,
        "estimate_makespans": prediction.EstimateMakespans,
        "choose_heuristic": prediction.ChooseHeuristic,
    },
    readers={"instances": read_instances},
    types=[InstanceSchema],
)
