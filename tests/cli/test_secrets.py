"""Every secret here is made up, and has the word SECRET in it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.git import commit_files
from tests.support.histories import keep, records_from
from tests.support.program import hiwater, measure

ARGUMENTS = [
    "--token=SECRET_flag", "--api-key", "SECRET_word", "https://u:SECRET_url@h/x",
    "redis://:SECRET_redis@h", "host=db password=SECRET_libpq dbname=d",
    "postgresql+psycopg2://u:SECRET_alchemy@h/d", "jdbc:postgresql://h/d?password=SECRET_jdbc",
    "Authorization: Bearer SECRET_header", "SECRET_of_the_environment",
]  # fmt: skip
ENVIRONMENT = {"MY_TOKEN": "SECRET_of_the_environment"}


def leaking_files(folder="out"):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return [path.name for path in files if b"SECRET" in path.read_bytes()]


def quietly(*arguments):
    outcome = hiwater(*arguments, env=ENVIRONMENT | {"HIWATER_DB": "out/history.db"})
    assert "SECRET" not in outcome.out + outcome.err
    return outcome


@pytest.fixture(autouse=True)
def folder_for_outputs():
    Path("out").mkdir()


def test_no_secret_of_a_command_reaches_a_record_a_page_or_an_export():
    outputs = ["--save", "-o", "out/why.html", "--json=out/why.json", "--perfetto=out/trace.json"]
    params = ["--param=source=mysql://u:SECRET_param@h/d", "--param=api_key=SECRET_by_name"]
    command = ["env", "HF_TOKEN=SECRET_assigned", "true", *ARGUMENTS]
    assert quietly("why", *outputs, *params, "--", *command).status == 0
    assert quietly("report", "-o", "out/report.html").status == 0
    assert quietly("export", "--json=out/all.json", "--csv=out/all.csv").status == 0
    assert quietly("history").status == 0
    assert leaking_files() == []


def test_a_known_secret_is_masked_whole_where_a_pattern_finds_only_its_start():
    command = ["run", "--json=-", "--", "sh", "-c", "PASSWORD=first SECRET_word || true"]
    outcome = hiwater(*command, env={"DB_PASSWORD": "first SECRET_word"})
    assert outcome.result["command"][-1] == "PASSWORD=*** || true"


def test_no_secret_reaches_the_summary_of_a_pull_request():
    commit_files({"file": ""})
    Path("untracked").touch()
    outputs = ["--markdown=out/summary.md", "--json=out/answer.json", "-o", "out/answer.html"]
    build = (
        'test -e untracked || { echo "no postgresql://u:$(echo SEC)RET@h with $MY_TOKEN"; false; }'
    )
    outcome = quietly("versus", "--revisions=HEAD", *outputs, "--build", build, "true")
    assert "no postgresql://u:***@h with ***" in outcome.out + outcome.err
    assert leaking_files() == []
    quietly("versus", "--time=10ms", *outputs, "true", "true --password SECRET_word")
    assert leaking_files() == []


@pytest.mark.parametrize(
    "word",
    [
        "max_tokens=512",
        "--tokenizer=gpt2",
        "--keys=1000000",
        "http://h:80/a@b",
        "eos_token=0",
        "OPT_PASS=inline",
        "key=uint64_t",
        "--key=data/input.bin",
        "mysql_bench.cpp -pthread",
        "SHARD_KEY=user_id",
        "token=16384",
        "docker://ubuntu:22.04@sha256:0a",
    ],
)
def test_what_is_no_secret_stays_since_it_tells_benchmarks_apart(word):
    assert measure("true", word).result["command"] == ["true", word]


@pytest.mark.parametrize(
    "words",
    [
        ["--wandb-key", "0SECRET1"], ["--user=me:SECRET"], ["mysql", "-u", "me", "-pSECRET"],
        ["sshpass", "-p", "SECRET"], ["SECRET_KEY_BASE=0SECRET1"], ["API_KEY_2=SECRET"],
        ["SMTP_PASS=SECRET"], ["env", "PASSWORD=correct SECRET's battery"],
        ["me:SECRET@tcp(db)/x"], ["-H", "apikey: 0SECRET1"],
        ["https://h/?key=0SECRET1&n=2"], ["host=db password = 0SECRET1"],
    ],
)  # fmt: skip
def test_other_spellings_are_masked(words):
    assert "SECRET" not in measure("true", *words).out.replace("SECRET_KEY_BASE", "")


def test_script_that_begins_with_a_secret_keeps_its_rest():
    assert (
        measure("bash", "-ec", "HF_TOKEN=SECRET true a").result["command"][2]
        == "HF_TOKEN=*** true a"
    )


def test_values_of_a_scan_are_masked_in_the_command_too():
    quietly("run", "--json=out/r.json", "--scan=password=1SECRET,2SECRET", "true", "{password}")
    assert leaking_files() == []


def test_password_that_is_a_plain_word_renames_nothing():
    outcome = measure("true", "./benchmark", env={"POSTGRES_PASSWORD": "benchmark"})
    assert outcome.result["name"] == "true ./benchmark"


def test_series_goes_on_when_its_token_changes():
    for token in ("first_SECRET", "second SECRET's"):
        quietly("run", "--save", "--param", f"token={token}", "--", "true", "--api-key", token)
    series = quietly("history", "--json=-").json["series"]
    assert [len(one["points"]) for one in series if one["metric"] == "time"] == [2]


def test_series_that_was_stored_with_its_secret_goes_on_and_is_shown_without_it():
    keep(records_from({"PLACEHOLDER": [1, 1]}), db="old.db")
    with closing(sqlite3.connect("old.db")) as database, database:
        name = "env HF_TOKEN=old_SECRET true"
        database.execute(
            "UPDATE hiwater_records SET results = replace(results, 'PLACEHOLDER', ?)", [name]
        )
        for table in ("groups", "cases", "figures", "members"):
            database.execute(f"DROP TABLE hiwater_{table}")
    newest = records_from({"env HF_TOKEN=new_SECRET true": [1, 1, 1]})[-1]
    Path("new.json").write_text(json.dumps(newest))
    quietly("import", "--db=old.db", "new.json")
    (series,) = quietly("history", "--db=old.db", "--json=-").json["series"]
    assert len(series["points"]) == 3
    quietly("export", "--db=old.db", "--json=out/all.json", "--csv=out/all.csv")
    assert leaking_files() == []
