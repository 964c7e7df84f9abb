"""A PostgreSQL server of our own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from glob import glob
from pathlib import Path

PASSWORD = "s3cret-Pa55"


def programs():
    """Return the folder of the server's programs, which Debian keeps off the PATH."""
    path = os.pathsep.join([os.environ["PATH"], *glob("/usr/lib/postgresql/*/bin")])
    found = shutil.which("initdb", path=path)
    return found and Path(found).resolve().parent


class Server:
    def __init__(self, folder, options):
        self.folder, self.options, self.databases = folder, options, 0
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def call(self, program, *arguments):
        user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' {self.options}"
        self.call("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def stop(self):
        self.call("pg_ctl", "-w", "-m", "fast", "stop")

    def url(self, database):
        return f"postgresql://lab:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Return the URL of an empty schema, which is far quicker to make than a database."""
        import psycopg

        self.databases += 1
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA runs{self.databases}")
        return self.url(f"postgres?options=-csearch_path%3Druns{self.databases}")


@contextmanager
def running(options=""):
    with tempfile.TemporaryDirectory() as name:
        server = Server(Path(name), options)
        (server.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            for path in (server.folder, server.folder / "password"):
                shutil.chown(path, "postgres")
        login = "--username=lab", "--pwfile=password", "--auth=scram-sha-256"
        server.call("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
