from pathlib import Path

import pytest

import kdplan

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "golub"


@pytest.fixture(scope="session")
def golub(shared_data):
    folder = shared_data / "genomics" / "golub"
    return [
        kdplan.read_expression(
            folder / "expression.csv.gz",
            samples=folder / "samples.csv",
            target="class",
            probes=folder / "probes.csv",
        ),
        kdplan.read_gene_annotations(folder / "gene2go.csv.gz"),
        kdplan.read_obo(folder / "go-subset.obo.gz"),
    ]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write
