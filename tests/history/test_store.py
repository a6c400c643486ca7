import csv
import json
import random
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.git import commit
from tests.support.program import BUILD, HIWATER, hiwater
from tests.support.records import SAMPLES, record, records_of, store


@pytest.fixture(params=["sqlite", "postgresql"])
def any_database(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("HIWATER_DB", request.getfixturevalue("postgresql").new_database())


on_both = pytest.mark.usefixtures("any_database")


def stored(*flags):
    return records_of("export", *flags)


def series(*arguments):
    return records_of("history", *arguments)[0]["series"]


def values(one):
    return [point["value"] for point in one["points"]]


def test_run_and_the_harness_save_at_the_git_root(monkeypatch, tmp_path):
    head = commit()
    Path("deep").mkdir()
    monkeypatch.chdir("deep")
    assert hiwater("run", "--save", "true").status == 0
    assert hiwater("--save", program=BUILD / "tests/harness_only").status == 0
    assert [r["commit"]["hash"] for r in stored("--db", tmp_path / ".hiwater/history.db")] == [
        head
    ] * 2
    assert "host_peak" in hiwater("history", "true").out


@on_both
def test_importing_twice_changes_nothing_even_on_a_later_commit():
    first = commit()
    hiwater("import", SAMPLES / "gbench_json-current.json")
    before = stored()
    commit("2026-02-01T00:00:00Z")
    assert "1 already there" in hiwater("import", SAMPLES / "gbench_json-current.json").out
    assert stored() == before
    assert before[0]["commit"]["hash"] == first


@on_both
def test_json_export_imports_without_loss_here_and_elsewhere():
    commit()
    hiwater("import", SAMPLES)
    hiwater("export", "--json", "all.jsonl")
    before = stored()
    assert len(before) == len(list(SAMPLES.iterdir()))
    hiwater("import", "all.jsonl")
    hiwater("import", "all.jsonl", env={"HIWATER_DB": "new/other.db"})
    assert stored() == stored("--db", "new/other.db") == before


def test_overrides_win_and_credentials_are_dropped():
    secret = {"hash": "abc", "remote": "https://u:secret@example.invalid/r"}
    store(record() | {"commit": secret}, flags=["--branch=b", "--machine=x", "--date=2026-03-04"])
    (found,) = stored()
    assert found["machine"]["name"] == "x"
    assert (found["commit"]["branch"], found["started"]) == ("b", "2026-03-04T00:00:00Z")
    assert b"secret" not in Path(".hiwater/history.db").read_bytes()


@on_both
def test_commits_are_in_gits_order_and_else_in_times():
    parent, child = commit("2026-02-01T00:00:00Z"), commit("2026-01-01T00:00:00Z")
    store(record(value=2), flags=["--commit", child])
    store(record(value=1), flags=["--commit", parent[:8]])
    assert values(*series()) == [1, 2]
    Path(".git").rename("gone")
    assert values(*series()) == [2, 1]


@on_both
def test_shards_merge_and_setups_never_mix():
    store(record(value=1, commit="c"), record(value=3, commit="c"), record("other", commit="c"))
    failed = record(value=99, commit="d")
    failed["results"][0]["status"] = "failed"
    with_gpu = record(value=6, commit="c") | {"machine": {"name": "m", "gpus": ["H100"]}}
    store(
        failed,
        with_gpu,
        record(value=5, commit="c", machine="n"),
        record(value=7, commit="c", environment={"python": "3.13"}),
    )
    assert sorted(map(values, series("case"))) == [[2], [5], [6], [7]]


@pytest.mark.parametrize("option", ["--branch=main", "--since=2026-01-01"])
def test_list_of_runs_refuses_an_option_that_it_would_ignore(option):
    store(record())
    outcome = hiwater("history", "--runs", option)
    assert (outcome.status, "leave out --runs" in outcome.err) == (2, True)


@on_both
def test_bad_run_can_be_deleted():
    store(
        record(value=1, commit="aaaa"),
        record(value=2, commit="bbbb"),
        record(value=3, commit="cccc"),
    )
    runs = records_of("history", "--runs")[0]["runs"]
    assert hiwater("forget", runs[0]["id"], "feedface").status == 2
    assert hiwater("forget", runs[0]["id"][:8], "--commit", "cccc").out == "Forgot 2 runs.\n"
    assert values(*series()) == [2]


@on_both
def test_names_are_never_sql_or_formulas():
    names = ["'); DROP TABLE hiwater_records; --", '=HYPERLINK("x"),1', "@x"]
    store(*map(record, names))
    rows = csv.DictReader(hiwater("export", "--csv", "-").out.splitlines())
    assert [row["name"] for row in rows] == [names[0], "'" + names[1], "'@x"]


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("PRAGMA user_version = 7", "uses schema 7, but this hiwater reads up to 1"),
        ("PRAGMA application_id = 0", "it is not a hiwater history"),
    ],
)
def test_foreign_or_newer_database_is_refused_untouched(statements, words):
    store(record(), flags=["--db", "h.db"])
    sqlite3.connect("h.db").executescript(statements).connection.close()
    before = Path("h.db").read_bytes()
    outcome = hiwater("run", "--save", "--db", "h.db", "touch", "ran")
    assert (outcome.status, words in outcome.err) == (2, True)
    assert (Path("h.db").read_bytes(), Path("ran").exists()) == (before, False)


@on_both
@pytest.mark.unsanitized
@pytest.mark.slow
def test_sixteen_writers_of_fifty_records_give_eight_hundred():
    def write(writer):
        for number in range(50):
            store(record(f"writer{writer}", number))

    with ThreadPoolExecutor(16) as writers:
        list(writers.map(write, range(16)))
    assert len(stored()) == 800


def large_batch(name):
    lines = (json.dumps(record(name, part, samples=list(range(20_000)))) for part in range(10))
    Path(name).write_text("\n".join(lines))
    return name


@on_both
@pytest.mark.unsanitized
@pytest.mark.slow
def test_writers_killed_at_random_moments_leave_whole_imports():
    began = time.monotonic()
    hiwater("import", large_batch("first"))
    lifetime = time.monotonic() - began
    moments = random.Random(1)
    for number in range(40):
        with subprocess.Popen([HIWATER, "import", large_batch(f"batch{number}")]) as writer:
            time.sleep(moments.uniform(0, 1.2 * lifetime))  # The moment is the test's input.
            writer.kill()
    results = [r["results"][0] for r in stored()]
    assert all(len(result["metrics"]["time"]["samples"]) == 20_000 for result in results)
    assert len(results) == 10 * len({result["name"] for result in results})


def test_full_disk_loses_nothing():
    Path("disk").mkdir()
    script = f"""mount -t tmpfs -o size=200k none disk && export HIWATER_DB=disk/h.db &&
        "$0" import {SAMPLES}/hiwater-least.json && ! "$0" import {large_batch("big")} &&
        "$0" export --json -"""
    outcome = hiwater(before=["unshare", "--mount", "--map-root-user", "sh", "-c", script])
    assert "what was stored before is safe" in outcome.err
    assert outcome.result["name"] == "sort"
