from pathlib import Path

import pandas as pd
import pytest

import kdplan

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def customers():
    return ROOT / "examples" / "customers.csv"


@pytest.fixture(scope="session")
def few(customers, tmp_path_factory):
    """The first 200 customers, as a file."""
    path = tmp_path_factory.mktemp("data") / "few.csv"
    path.write_text("".join(customers.read_text().splitlines(keepends=True)[:201]))
    return path


@pytest.fixture(scope="session")
def classified(few):
    options = {"folds": 2, "max_evaluations": 2, "avoid": ["EnsembleAlgorithm"]}
    return kdplan.run(few, "Classifier", target="churned", **options)


@pytest.fixture(scope="session")
def saved(classified, tmp_path_factory):
    """The folder of `classified`. Tests that change it work on a copy."""
    folder = tmp_path_factory.mktemp("saved")
    classified.save(folder)
    return folder


@pytest.fixture(scope="session")
def awkward():
    """A table whose names and values would be markup, code or formulas if they were not text."""
    values = ["<img src=x onerror=alert(1)>", "=1+1", "'''); raise SystemExit #", "$\\frac{$"]
    labels = ["</td><script>document.title='ran'</script>", "@SUM(A1) $x^{$"]
    return pd.DataFrame(
        {
            '=<b>"""a\\': [values[i % 4] for i in range(120)],
            "größe {0} %s\n": [(i * 7 % 11) - 5.5 for i in range(120)],
            "<i>y</i>'": [labels[i % 4 < 2] for i in range(120)],
        }
    )
