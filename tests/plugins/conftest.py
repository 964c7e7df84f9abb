"""Plug-ins are built and installed by pip, with no network, into a temporary folder."""

import os
import subprocess
import sys
from functools import cache

import pytest


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Install a project's folder, once, and return the folder that it went into."""

    @cache
    def install(project):
        site = tmp_path_factory.mktemp("site")
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
        command = [sys.executable, "-m", "pip", "install", *offline, "--target", site, project]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return site

    return install


@pytest.fixture
def use(monkeypatch):
    """Put a folder of installed packages on the path, for this test and its subprocesses."""

    def use(site):
        monkeypatch.syspath_prepend(site)
        monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    return use


@pytest.fixture
def python(tmp_path):
    """Run code, or arguments such as "-m", "kdplan", in a fresh process; return what it prints."""

    def python(*arguments, status=0):
        arguments = ("-c", *arguments) if len(arguments) == 1 else arguments
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return python
