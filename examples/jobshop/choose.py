"""Learn which rule suits a job shop, and try the choice on new ones: python choose.py"""

import numpy as np
from kdplan_jobshop import generate, giffler_thompson, makespans

import kdplan

training, new = generate("uniform", 200, seed=1), generate("uniform", 500, seed=2)
result = kdplan.run(training, "HeuristicChoice", max_evaluations=2, folds=2)
print(result)

schedules = giffler_thompson(new, "SPT"), giffler_thompson(new, "LPT")
spt, lpt = (makespans(schedule, schedule["gap"]) for schedule in schedules)
chosen = np.where(result.output.predict(new) == "SPT", spt, lpt)
print(f"\nMean makespan of {len(new)} new instances")
for name, lengths in {"SPT": spt, "LPT": lpt, "chosen": chosen, "best": np.fmin(spt, lpt)}.items():
    print(f"  {name:6} {lengths.mean():.1f}")
