"""The tables beside the records: how they come to be, and how they follow."""

import datetime
import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

import hiwater as package
from tests.support.histories import hash_of, records_from
from tests.support.program import HIWATER, hiwater
from tests.support.records import record, records_of, store

TABLES = [f"hiwater_{name}" for name in ("groups", "cases", "figures", "members")]


@pytest.fixture(params=["sqlite", "postgresql"])
def sql(request, monkeypatch):
    """Runs statements on the history, as another client would."""
    if request.param == "postgresql":
        server = request.getfixturevalue("postgresql")
        monkeypatch.setenv("HIWATER_DB", url := server.new_database())
        return lambda statements: server.sql(url, statements)
    monkeypatch.setenv("HIWATER_DB", "h.db")

    def run(statements):
        with closing(sqlite3.connect("h.db")) as connection:
            connection.executescript(statements)

    return run


def drop_index(sql):
    sql("".join(f"DROP TABLE IF EXISTS {table};" for table in TABLES))


def values(*flags, **options):
    series = hiwater("history", "--json=-", *flags, **options).json["series"]
    return {one["name"]: [point["value"] for point in one["points"]] for one in series}


def one_record_each(series):
    return [
        whole | {"results": [result]}
        for whole in records_from(series)
        for result in whole["results"]
    ]


def test_it_follows_a_client_that_knows_nothing_of_it(sql):
    store(*one_record_each({"a": [1, 2, 3], "b": [4, 5, 6]}))
    sql("DELETE FROM hiwater_records WHERE position = 3")
    assert values() == {"a": [1, 3], "b": [4, 5, 6]}
    # The last record makes way for another, in the same position.
    change = "id = 'f', results = replace(results, ':6', ':7')"
    sql(f"UPDATE hiwater_records SET {change} WHERE position = 6")
    assert values() == {"a": [1, 3], "b": [4, 5, 7]}


@pytest.mark.unsanitized
@pytest.mark.slow
def test_migration_that_is_killed_at_any_moment_loses_nothing(sql):
    store(*one_record_each({str(name): range(1, 121) for name in range(100)}))
    expected = values(), hiwater("export", "--json=-").out
    drop_index(sql)
    began = time.monotonic()
    assert values() == expected[0]
    seconds, dice = time.monotonic() - began, random.Random(4)
    for _ in range(3):
        drop_index(sql)
        with subprocess.Popen([HIWATER, "history"], stdout=subprocess.DEVNULL) as migrating:
            time.sleep(dice.random() * seconds)  # Any moment must do.
            migrating.kill()
        assert (values(), hiwater("export", "--json=-").out) == expected


def test_read_only_file_of_the_first_release_can_be_read():
    store(*records_from({"a": [1, 1, 1, 1, 2]}))
    with closing(sqlite3.connect(".hiwater/history.db")) as connection:
        drop_index(connection.executescript)
    script = 'mount --bind .hiwater .hiwater; mount -o remount,bind,ro .hiwater; exec "$@"'
    before = ["unshare", "--mount", "--map-root-user", "sh", "-ec", script, "sh"]
    assert values(before=before) == {"a": [1, 1, 1, 1, 2]}
    assert hiwater("check", before=before).status == 1
    assert len(records_of("export", before=before)) == 5


def test_read_only_server_of_the_first_release_can_be_read(postgresql, monkeypatch):
    monkeypatch.setenv("HIWATER_DB", url := postgresql.new_database())
    store(*records_from({"a": [1, 2]}))
    drop_index(lambda statements: postgresql.sql(url, statements))
    assert values(env={"PGOPTIONS": "-c default_transaction_read_only=on"}) == {"a": [1, 2]}


def test_fields_of_a_later_release_are_kept(sql):
    later = record(commit="abcd", carbon={"grams": [1.5, None], "id": 2**62 + 1})
    later["machine"]["rack"] = 7
    later["results"][0]["tags"] = ["slow"]
    later["results"][0]["metrics"]["time"]["clock"] = "raw"
    store(later)
    for (found,) in (records_of("export"), [one.data for one in package.history()]):
        assert (found["carbon"], found["machine"]["rack"]) == (later["carbon"], 7)
        result = found["results"][0]
        assert (result["tags"], result["metrics"]["time"]["clock"]) == (["slow"], "raw")
    assert "Imported 0" in store(*records_of("export")).out


def test_pruning_drops_old_details_and_keeps_figures_and_identity(sql):
    ran = hiwater("run", "--json=-", "sleep", "0.02").json
    ran["results"][0]["note"] = "kept"
    runs = [
        ran | {"commit": {"hash": hash_of(n), "time": f"2026-01-0{n}T00:00:00Z"}} for n in (1, 2, 3)
    ]
    store(*runs)
    figures = hiwater("history", "--json=-").out
    assert hiwater("prune", "--before", hash_of(3), "--json=-").json["pruned"] == 2
    after = [one["results"][0] for one in records_of("export")]
    assert [bool(result["timeline"]["host"]) for result in after] == [False, False, True]
    assert all((r["metrics"], r["note"]) == (ran["results"][0]["metrics"], "kept") for r in after)
    drop_index(sql)
    assert hiwater("history", "--json=-").out == figures
    assert "Imported 0" in store(*runs, *records_of("export")).out
    assert hiwater("prune", "--before=2026-01-03", "--json=-").json["pruned"] == 0


def test_question_takes_a_name_a_metric_and_a_range(sql):
    store(*records_from({"sort": range(1, 50), "sorted": range(1, 50)}))
    assert values("sorted", "--since", hash_of(3), "--until", hash_of(4)) == {"sorted": [4, 5]}
    found = package.history(name="sort", metric="time", since=datetime.date(2026, 1, 2))
    assert found == package.rows(package.history(), name="sort")[24:]
    assert len(package.history(name="sort*", until="2026-01-01")) == 48
    assert package.history(metric="host_peak") == []
    assert "no stored commit starts with 'nope'" in hiwater("history", "--since=nope").err


def test_server_is_not_asked_once_for_each_record(postgresql, monkeypatch):
    monkeypatch.setenv("HIWATER_DB", url := postgresql.new_database())
    postgresql.sql(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET log_statement = 'all'")
    before = postgresql.log().count("LOG:")
    store(*one_record_each({str(name): range(1, 21) for name in range(50)}))
    for command in (
        ["check"],
        ["changes"],
        ["report"],
        ["history", "--runs"],
        ["export", "--json=-"],
    ):
        assert hiwater(*command).status in (0, 1)
    assert 10 < postgresql.log().count("LOG:") - before < 200


def test_python_record_can_be_changed_after_it_is_loaded():
    store(record())
    (loaded,) = package.history()
    loaded.data["machine"]["name"] = "other"
    assert json.loads(loaded.to_json())["machine"]["name"] == "other"
    assert package.rows(loaded.results)[0]["value"] == 1


def test_records_that_differ_only_in_unknown_fields_are_two():
    twins = [record(commit="abcd", cache=state) for state in ("cold", "warm")]
    assert "Imported 2" in store(*twins).out
    assert "Imported 0" in store(*twins, *records_of("export")).out
