"""Write designs.ttl: synthetic CAD annotations in the terms of cad.ttl, with a planted concept.

A design needs rework if some body has a pocket that is at least 30 mm deep. The annotations never
say `Pocket` or `hasFeature`, only their kinds, so the concept needs both taxonomies.
"""

from pathlib import Path
from random import Random

POCKETS = ["OpenPocket", "ClosedPocket", "Slot"]
OTHERS = ["BlindHole", "ThroughHole", "ThreadedHole", "Boss", "Rib"]
SKETCHES = ["Circle", "Spline", "Rectangle", "Hexagon"]
MATERIALS = ["steel", "aluminium", "nylon"]


def make_designs(count: int = 200, *, seed: int = 0, noise: float = 0.03) -> str:
    """Return designs in Turtle. A share `noise` of the reviews is wrong."""
    random = Random(seed)
    lines = ["# Synthetic: written by make_designs.py.", "@prefix : <urn:kdplan:examples:cad#> ."]
    for number in range(1, count + 1):
        design, planted = f":design{number}", False
        lines += ["", f"{design} a :Design ."]
        for body in (f"{design}_body{i}" for i in range(random.randint(1, 2))):
            lines += [
                f"{design} :hasBody {body} .",
                f"{body} :madeOf :{random.choice(MATERIALS)} .",
            ]
            for position in range(random.randint(1, 4)):
                kind, depth = random.choice(POCKETS + OTHERS), random.randrange(5, 45, 5)
                link = "hasDetailFeature" if position else "hasBaseFeature"
                sketch = f":hasSketch [ a :{random.choice(SKETCHES)} ]"
                lines.append(f"{body} :{link} [ a :{kind} ; :depth {depth} ; {sketch} ] .")
                planted |= kind in POCKETS and depth >= 30
        rework = planted != (random.random() < noise)
        lines.append(f'{design} :review "{"rework" if rework else "approved"}" .')
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("designs.ttl").write_text(make_designs(), encoding="utf-8")
