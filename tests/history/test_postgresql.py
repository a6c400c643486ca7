"""What only a server can do wrong. test_store.py has what both stores must do."""

import json
import select
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import hiwater as package
from tests.support.histories import hash_of, records_from
from tests.support.postgresql import PASSWORD, Postgresql
from tests.support.program import hiwater
from tests.support.records import SAMPLES, record, records_of, store


@pytest.fixture
def url(postgresql, monkeypatch):
    monkeypatch.setenv("HIWATER_DB", address := postgresql.new_database())
    return address


def test_every_command_and_python_work_on_it(url):
    assert "there is no history at postgresql://127.0.0.1" in hiwater("history").err
    store(*records_from({"a": [1] * 4 + [2] * 4 + [3]}))
    assert hiwater("check").status == hiwater("compare", hash_of(0), hash_of(8)).status == 1
    assert len(hiwater("changes", "--json=-").json["changes"]) == 1
    assert hiwater("report").status == hiwater("run", "--save", "true").status == 0
    assert package.save(package.run(["true"])) == 1
    assert (len(package.history(db=url)), Path(".hiwater").exists()) == (11, False)


def test_history_moves_there_and_back_without_loss(url):
    store(record("nul \0, tab \t, 𝄞, \\"), flags=["--db=first.db"])
    hiwater("import", "--db=first.db", SAMPLES)
    there = hiwater("export", "--db=first.db", "--json=-").out
    hiwater("import", "-", input=there)
    back = hiwater("export", "--json=-").out
    hiwater("import", "--db=last.db", "-", input=back)
    assert there == back == hiwater("export", "--db=last.db", "--json=-").out != ""


def test_newer_schema_is_refused(url, postgresql):
    store(record())
    postgresql.sql(url, "UPDATE hiwater_schema SET version = 7")
    assert "uses schema 7" in hiwater("history").err


def test_full_server_is_not_blamed_on_the_password():
    with Postgresql() as server:
        limits = "-c max_connections=1 -c superuser_reserved_connections=0"
        server.control("restart", f"--options={limits}")
        address = server.url("postgres")
        psql = [server.programs / "psql", "--no-psqlrc", "--command=SELECT 1", "--file=-", address]
        with subprocess.Popen(psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other_client:
            assert other_client.stdout.readline()  # It now holds the only connection.
            outcome = hiwater("history", "--db", address)
    assert "too many clients" in outcome.err
    assert "when fewer clients are connected" in outcome.err
    assert "password" not in outcome.err


def test_wrong_password_gets_the_hint_about_passwords(url):
    outcome = hiwater("history", "--db", url.replace(PASSWORD, "x"))
    assert "check the user, the password" in outcome.err


@contextmanager
def unreliable(port, cuts):
    """A relay that drops its first `cuts` connections once they have sent 100 kB."""
    left = [cuts]

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                sent = 0
                while sent < 100_000 or left[0] == 0:
                    source = select.select([self.request, server], [], [])[0][0]
                    if not (block := source.recv(65536)):
                        return
                    (self.request if source is server else server).sendall(block)
                    sent += len(block)
                left[0] -= 1

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


@pytest.mark.parametrize(("cuts", "status", "stored"), [(2, 0, 51), (99, 2, 1)])
def test_connection_that_drops_leaves_all_or_nothing(url, postgresql, cuts, status, stored):
    store(record("before"))
    lines = "\n".join(json.dumps(record(str(n), samples=list(range(1000)))) for n in range(50))
    with unreliable(postgresql.port, cuts) as port:
        by_relay = url.replace(f":{postgresql.port}/", f":{port}/")
        outcome = hiwater("import", "--db", by_relay, "-", input=lines)
    assert (outcome.status, len(records_of("export"))) == (status, stored)
    assert ("repeat the command" in outcome.err) == (status == 2)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://team:{password}@127.0.0.1:{port}/absent",
        "postgresql://team:{password}x@127.0.0.1:{port}/postgres",
        "postgresql://team@127.0.0.1:{port}/absent?password={password}",
        "postgresql://team:x@{password}@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:1/{password}@127.0.0.1:{port}/postgres",
        "postgresql://team:{password}%zz@127.0.0.1:{port}/postgres",
        "mysql://team:{password}@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 password={password}",
    ],
)
def test_no_error_shows_the_password(postgresql, address):
    outcome = hiwater("history", "--db", address.format(password=PASSWORD, port=postgresql.port))
    assert (outcome.status, PASSWORD in outcome.out + outcome.err) == (2, False)


def test_no_summary_or_record_shows_the_password(url):
    shown = [
        hiwater("import", SAMPLES / "hiwater-least.json"),
        hiwater("run", "--save", "true", f"--db={url}"),
        hiwater("versus", "--time=1ms", "true", f"true {url}"),
        hiwater("history", f"--bd={url}"),
        hiwater("export", "--json=-"),
    ]
    assert "team:***@" in shown[-1].out
    assert not any(PASSWORD in outcome.out + outcome.err for outcome in shown)
