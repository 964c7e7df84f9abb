import pytest

import kdplan

from . import postgres


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("psycopg")
    if not postgres.programs():
        pytest.skip("PostgreSQL's server is not installed")
    with postgres.running("-c fsync=off") as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path):
    """Where a new database can be, on each engine."""
    if request.param == "sqlite":
        return str(tmp_path / "lab.db")
    return request.getfixturevalue("server").new_database()


@pytest.fixture
def experience(place):
    with kdplan.Experience(place) as opened:
        yield opened


@pytest.fixture
def local(tmp_path):
    with kdplan.Experience(tmp_path / "local.db") as opened:
        yield opened
