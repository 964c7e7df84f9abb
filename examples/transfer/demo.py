"""Transfer between two synthetic domains: who trains under whom, and who reports to whom.

In both, the target mostly holds between a junior and a senior person who have a place in common.
The domains share no name, and their arguments are in other orders.
"""

from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from kdplan_transfer import read_domain, read_source
from sklearn.metrics import average_precision_score

import kdplan

# The literals of a domain, about a junior j, a senior s, any person p and a place x.
KITCHENS = "trains_under({j}, {s})", "apprentice({p})", "chef({p})", "cooks_at({p}, {x})"
FIRMS = "manages({s}, {j})", "intern({p})", "partner({p})", "staffs({x}, {p})"


def write_domain(folder: Path, literals: tuple[str, ...], folds: int, seed: int) -> Path:
    """Write folds of 18 juniors and 6 seniors, with two predicates that say nothing."""
    target, junior, senior, works = literals
    random = Random(seed)
    for fold in range(1, folds + 1):
        people = [f"p{fold}_{i}" for i in range(24)]
        place = {p: f"x{fold}_{random.randrange(6)}" for p in people}
        facts = [(senior if i < 6 else junior).format(p=p) for i, p in enumerate(people)]
        facts += [works.format(p=p, x=place[p]) for p in people]
        facts += [f"tall({p})" for p in people if random.random() < 0.4]
        facts += [f"plays({p}, g{fold}_{random.randrange(6)})" for p in people]
        files: dict[str, list[str]] = {"facts": facts, "pos": [], "neg": []}
        for j, s in product(people, repeat=2):
            suits = j in people[6:] and s in people[:6]
            holds = random.random() < suits * (0.8 if place[j] == place[s] else 0.02)
            files["pos" if holds else "neg"].append(target.format(j=j, s=s))
        (folder / f"fold{fold}").mkdir(parents=True)
        for name, lines in files.items():
            (folder / f"fold{fold}" / f"{name}.pl").write_text("".join(f"{x}.\n" for x in lines))
    modes = [x.format(j="+person", s="+person", p="+person", x="-place") for x in literals]
    modes += ["tall(+person)", "plays(+person, -game)"]
    (folder / "modes.txt").write_text("".join(f"{mode}.\n" for mode in modes))
    return folder


def main(folder: Path) -> None:
    source = read_source(write_domain(folder / "kitchens", KITCHENS, folds=4, seed=0))
    firms = write_domain(folder / "firms", FIRMS, folds=3, seed=1)
    known, test = read_domain(firms, ["fold1"]), read_domain(firms, ["fold2", "fold3"])
    few = known.take(range(0, len(known), 6))
    print(f"{few.examples.target.sum()} positive examples among {len(few)}")
    for inputs in ([few], [few, source]):
        result = kdplan.run(inputs, "WeightedRuleClassifier", folds=0)
        chances = result.output.predict_proba(test)[:, 1]
        print(f"\n{result.abstract}\n{result.output}")
        for literal, image in result.output.estimator_.mapping.items():
            print(f"{literal} -> {image}")
        print(f"Average precision: {average_precision_score(test.examples.target, chances):.2f}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
