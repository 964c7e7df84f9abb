"""Classifies the bundled ontology. After editing its Turtle: python -m kdplan.ontology.bundle"""

from kdplan.ontology import store
from kdplan.ontology.classification import classify
from kdplan.ontology.load import CLASSIFIED
from kdplan.ontology.sources import bundled_files, digest
from kdplan.ontology.told import Told


def classified_text() -> str:
    """Return what classified.json must hold for the Turtle as it stands."""
    return store.dumps(classify(Told(), None), digest(bundled_files()), [])


if __name__ == "__main__":
    CLASSIFIED.write_text(classified_text(), encoding="utf-8")
