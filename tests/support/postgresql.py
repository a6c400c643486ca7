"""The system's PostgreSQL, on a free loopback port, for as long as a `with` lasts."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "s3cret-word"


class Postgresql:
    def __enter__(self):
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self._folder = Path(tempfile.mkdtemp(prefix="hiwater-postgresql-"))
        self._databases = 0
        (self._folder / "password").write_text(PASSWORD)
        self._as = {"user": "nobody"} if os.getuid() == 0 else {}  # It refuses to run as root.
        if self._as:
            shutil.chown(self._folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        flags = ["--username=team", "--pwfile=password", "--auth=password", "--encoding=UTF8"]
        self._run("initdb", *flags, "--no-sync", "--locale=C", "data")
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\n")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop", "--mode=immediate")
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        return subprocess.check_output(command, cwd=self._folder, text=True, **self._as)

    def control(self, *arguments):
        self._run("pg_ctl", "--pgdata=data", "--log=log", "--wait", *arguments)

    def log(self):
        return (self._folder / "log").read_text()

    def url(self, database):
        return f"postgresql://team:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, url, statement):
        return self._run(
            "psql", "--no-psqlrc", "--tuples-only", "--command", statement, url
        ).strip()

    def new_database(self):
        self._databases += 1
        self.sql(self.url("postgres"), f"CREATE DATABASE history{self._databases}")
        return self.url(f"history{self._databases}")
