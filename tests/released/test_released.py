"""What each release stored must open whole. Later releases may add fields, and no more."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.program import hiwater
from tests.support.records import record, records_of, show, store

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
JOINS_THE_REST_BYTES = 70_000  # A thousandth of a rank of the stored job.
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def like(found, model):
    """`found`, without the fields that `model` lacks."""
    if isinstance(model, dict):
        return {key: like(found[key], value) for key, value in model.items()}
    if isinstance(model, list):
        return [like(*pair) for pair in zip(found, model, strict=True)]
    return found


def assert_whole(found, path):
    expected = list(map(json.loads, path.read_text().splitlines()))
    assert like(found, expected) == expected != []


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_history(release, database, request, monkeypatch):
    if database == "sqlite":
        location = shutil.copy(release / "history.db", "history.db")
    else:
        server = request.getfixturevalue("postgresql")
        location = server.new_database()
        server.sql(location, (release / "history.sql").read_text())
    monkeypatch.setenv("HIWATER_DB", location)
    assert_whole(records_of("export"), release / "records.jsonl")
    assert "Imported 0 records" in hiwater("import", release / "records.jsonl").out
    assert "Imported 1 record " in store(record()).out


def test_records(release):
    assert_whole(show(release / "records.jsonl"), release / "records.jsonl")


def line_and_callers(row):
    return [row["source"], *(frame.get("function") for frame in row["stack"][row["site"] :])]


def test_job(release):
    """Release 1.1 showed the rows of one rank. They are now that rank's share of the job's rows."""
    (found,) = show(release / "job")
    expected = json.loads((release / "job.json").read_text())
    for profile, quantity in [("host", "bytes"), ("cpu", "seconds")]:
        for row in expected["results"][0].get("why", {}).pop(profile, []):
            matches = [
                merged
                for merged in found["results"][0]["why"][profile]
                if merged["kind"] == row["kind"] and row[quantity] in merged["by_rank"]
            ]
            if "site" in row:
                assert line_and_callers(row) in map(line_and_callers, matches)
            elif row[quantity] > 0 and (profile == "cpu" or row["bytes"] > JOINS_THE_REST_BYTES):
                assert matches
    assert like(found, expected) == expected
