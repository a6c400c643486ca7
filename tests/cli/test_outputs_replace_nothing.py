import os
import sys
from pathlib import Path

import pytest

from tests.support.histories import keep, records_from
from tests.support.program import BUILD, hiwater

HISTORY = Path(".hiwater/history.db")


@pytest.mark.parametrize(
    "line",
    [
        "check --json", "check --markdown", "changes --json", "history --json", "export --csv",
        "report -o", "devices --json", "watch --count=1 --csv", "watch --count=1 --prometheus",
        "run --timeline {} touch ran", "run --json {} touch ran", "leaks start --state",
        "leaks check --report", "versus true true --json", "show r.json --json",
    ],
)  # fmt: skip
def test_history_is_refused_by_any_name_before_any_work(line):
    keep(records_from({"a": [1, 1, 1, 1]}))
    before = HISTORY.read_bytes()
    os.link(HISTORY, "hard")
    Path("soft").symlink_to(HISTORY)
    for name in (HISTORY, "hard", "soft"):
        outcome = hiwater(*(line if "{}" in line else line + " {}").format(name).split())
        assert (outcome.status, "the history itself" in outcome.err) == (2, True)
    assert (HISTORY.read_bytes(), Path("ran").exists()) == (before, False)


def test_any_history_is_refused_even_one_that_is_yet_to_be_made():
    keep(records_from({"a": [1]}), db="other.db")
    assert hiwater("--json=other.db", program=BUILD / "tests/harness_cases").status == 2
    assert hiwater("run", "--save", "--db=new/h.db", "--json=./new/h.db", "true").status == 2


@pytest.mark.parametrize(
    "line",
    [
        "compare old/r.json old/r.json --json old/r.json",
        "compare old old --json ./old/r.json",
        "show old/r.json --json old/../old/r.json",
        "check --results old/r.json --markdown old/r.json",
        "leaks --suppressions old/r.json --json old/r.json true",
        "run --json out --timeline ./out true",
    ],
)
def test_input_or_another_output_is_refused(line):
    Path("old").mkdir()
    hiwater("run", "--json=old/r.json", "true")
    before = Path("old/r.json").read_text()
    outcome = hiwater(*line.split())
    assert (outcome.status, "choose another" in outcome.err) == (2, True)
    assert Path("old/r.json").read_text() == before


@pytest.mark.parametrize(
    "line",
    [
        "check --json - -o -",
        "check --json - --markdown",
        "compare a.json b.json --markdown - -o -",
        "versus --json - -o /dev/stdout true true",
        "why --json - -o - touch ran",
        "run --json - --timeline - touch ran",
        "export --json - --csv -",
    ],
)
def test_two_outputs_may_not_share_standard_output(line):
    outcome = hiwater(*line.split())
    assert outcome.status == 2
    assert "would write to the same place" in outcome.err
    assert outcome.out == ""
    assert not Path("ran").exists()


def test_two_outputs_may_be_discarded():
    assert hiwater("run", "--json=/dev/null", "--timeline=/dev/null", "true").status == 0


def test_report_may_be_written_again_beside_its_results():
    Path("old").mkdir()
    hiwater("run", "--json=old/r.json", "true")
    assert [hiwater("report", "old", "-o", "old/report.html").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "command",
    [["run", "--json=job", "sh", "job"], ["versus", "--json=job", "sh job", "true"]],
)
def test_file_that_a_measured_command_names_is_an_input(command):
    Path("job").write_text("true")
    assert (hiwater(*command).status, Path("job").read_text()) == (2, "true")


@pytest.mark.parametrize(
    "line",
    [
        ["show", "--json", "theirs", "r.json"],
        ["versus", "--markdown", "theirs", "true", "true"],
        ["run", "--timeline", "theirs", "--", "sh", "-c", "wc theirs; touch ran"],
        ["why", "--folded", "theirs", "touch", "ran"],
        ["report", "r.json", "-o", "theirs"],
        ["watch", "--count=1", "--csv", "theirs"],
        ["leaks", "start", "--state", "theirs"],
    ],
)
@pytest.mark.parametrize("text", ["name,seconds\na,1\n", "#!/bin/sh\nsleep 1\n", '{"a": 1}'])
def test_file_of_another_kind_is_refused_with_the_way_to_force_it(line, text):
    hiwater("run", "--json=r.json", "true")
    Path("theirs").write_text(text)
    outcome = hiwater(*line)
    assert (outcome.status, "rm -- theirs" in outcome.err) == (2, True)
    assert (Path("theirs").read_text(), Path("ran").exists()) == (text, False)


def test_file_of_the_right_kind_is_refused_if_the_command_names_it():
    hiwater("run", "--timeline=t.csv", "true")
    before = Path("t.csv").read_text()
    assert hiwater("run", "--timeline=t.csv", "--", "sh", "-c", "wc t.csv").status == 2
    assert Path("t.csv").read_text() == before


def test_an_answer_does_not_replace_results():
    for name in "abc":
        hiwater("run", f"--json={name}.json", "true")
    before = Path("a.json").read_text()
    assert hiwater("compare", "--json", "a.json", "b.json", "c.json").status == 2
    assert Path("a.json").read_text() == before


@pytest.mark.parametrize(
    "line",
    [
        "run --json=out true", "run --timeline=out true", "run --perfetto=out true",
        "why -o out {python}", "why --folded=out {python}", "why --pprof=out {python}",
        "check --json=out", "check --markdown=out", "check -o out", "changes --json=out",
        "changes --markdown=out", "history --json=out", "history --runs --json=out",
        "export --json=out", "export --csv=out", "report -o out", "devices --json=out",
        "show r.json --json=out", "import r.json --json=out",
        "fit --scan=n=1..2 --json=out true {{n}}",
        "{watch} --json=out", "{watch} --csv=out", "{watch} --prometheus=out",
        "prune --before=2020-01-01 --json=out",
    ],
)  # fmt: skip
def test_output_replaces_an_empty_file_and_then_its_own(line):
    keep(records_from({"a": [1, 1, 1, 1]}))
    hiwater("run", "--json=r.json", "true")
    Path("out").touch()
    watch = f"watch --count=1 --interval=10ms --pid={os.getpid()}"
    for _ in range(2):
        outcome = hiwater(*line.format(python=f"{sys.executable} -c pass", watch=watch).split())
        assert (outcome.status, Path("out").stat().st_size > 0) == (0, True), outcome.err


def test_summary_of_a_github_step_is_added_to():
    keep(records_from({"a": [1, 1, 1, 1]}))
    Path("summary").write_text("# Tests passed\n")
    assert (
        hiwater("check", "--markdown=summary", env={"GITHUB_STEP_SUMMARY": "summary"}).status == 0
    )
    assert Path("summary").read_text().startswith("# Tests passed\n### hiwater: ")


def test_output_may_have_the_name_of_a_program_on_the_path():
    statuses = [hiwater("run", "--json", "true", "--", "true").status for _ in range(2)]
    assert statuses == [0, 0]
