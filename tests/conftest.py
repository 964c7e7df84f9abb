import os
from pathlib import Path

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker has one core, and idle threads spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Hundreds of tests start a fresh Python, and each would compile kdplan anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is not part of the repository."""
    if "KDPLAN_DATA" not in os.environ:
        pytest.skip("KDPLAN_DATA does not name the folder of public data")
    return Path(os.environ["KDPLAN_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache of classified ontologies."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KDPLAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_sessionfinish(session):
    """In CI a missing oracle or data set is a failure, not a skip."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
