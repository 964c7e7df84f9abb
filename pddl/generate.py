"""Writes the example PDDL in this folder, or in the one given: python pddl/generate.py [DIR]"""

import sys
from pathlib import Path

import kdplan

TASKS = {
    "association-rules": kdplan.Task(
        "Dataset and SingleRelationKnowledge and format value CSV",
        "MiningResult and contains only AssociationRule",
    ),
    "regression": kdplan.Task("RegressionTable", ["Regressor", "Evaluation"]),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for name, task in TASKS.items():
        task.to_pddl(folder / name)
