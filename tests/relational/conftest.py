import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def postgresql():
    pytest.importorskip("psycopg")
    postgres = runpy.run_path(Path(__file__).parents[1] / "experience/postgres.py")
    if not postgres["programs"]():
        pytest.skip("PostgreSQL's server is not installed")
    with postgres["running"]("-c fsync=off") as server:
        yield server


@pytest.fixture
def postgresql_url(postgresql):
    """The URL of an empty database."""
    return postgresql.new_database()
