"""The ways in which a pipeline could go green for the wrong reason."""

import json
import os
from pathlib import Path

import pytest

from tests.support.git import commit, git
from tests.support.histories import keep, records_from
from tests.support.program import ROOT, hiwater
from tests.support.python import run_python


def save(seconds, env=None):
    file = {"results": [{"command": "case", "times": [seconds]}]}
    return hiwater("import", "-", input=json.dumps(file), env=env)


def grow(env=None, levels=(1, 1.001, 0.999, 1.002)):
    for seconds in levels:
        commit()
        save(seconds, env)


def alerts(*flags, env=None):
    """Each is on the terminal's last lines, and in the Markdown before its table."""
    outcome = hiwater("check", "--markdown", "summary.md", *flags, env=env)
    found = [line for line in outcome.out.splitlines() if line.startswith("WARNING: ")]
    assert Path("summary.md").read_text().count("> [!WARNING]") == len(found)
    return outcome.status, " ".join(found)


def test_no_history_is_loud_and_blames_the_machines_name_only_if_that_is_the_cause():
    commit()
    save(1)
    status, text = alerts()
    assert (status, "nothing was checked" in text, "a cache may have expired" in text) == (3, 1, 1)
    assert "HIWATER_MACHINE" not in text
    commit()
    save(1, {"HIWATER_MACHINE": "runner-7"})
    assert "set HIWATER_MACHINE" in alerts()[1]


def test_sound_history_has_no_alert():
    grow()
    assert alerts() == (0, "")


def test_results_with_no_commit_say_so():
    for seconds in (1, 1.001, 0.999, 1.002):
        save(seconds)
    assert "have no commit" in alerts()[1]


def test_refused_checkout_gives_gits_remedy_and_the_services_commit():
    grow()
    git("switch", "--quiet", "-c", "bad")
    for push in range(5):
        env = {"GITHUB_SHA": commit(), "GITHUB_HEAD_REF": "bad"}
        env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
        env["GIT_CONFIG_GLOBAL"] = env["GIT_CONFIG_SYSTEM"] = os.devnull
        assert "safe.directory" in save(2 + push / 1000, env).err
        status, text = alerts(env=env)
        assert (status, "safe.directory" in text) == (1, True)
    assert "safe.directory" in hiwater("run", "--save", "true", env=env).err


@pytest.mark.parametrize("env", [{"CI_DEFAULT_BRANCH": "develop"}, {}])
def test_bad_branch_is_not_its_own_base_when_the_default_is_develop(env):
    commit()
    git("branch", "-m", "develop")
    grow(levels=(1, 1.001, 0.999, 1.002, 1.003, 0.998))
    assert ("against its own past" in alerts(env=env)[1]) == (not env)
    git("switch", "--quiet", "-c", "bad")
    for push in range(5):
        grow(levels=[2 + push / 1000])
        assert alerts(env=env)[0] == 1


def test_forks_main_and_unmerged_branches_stay_out_of_the_series():
    grow()
    git("switch", "--quiet", "--detach")
    grow({"GITHUB_HEAD_REF": "main", "GITHUB_BASE_REF": "main"}, [5])
    git("switch", "--quiet", "-c", "topic", "main")
    commit(date="2026-01-31T14:00:00Z")  # Or it would have the fork's hash.
    grow(levels=[7])
    git("switch", "--quiet", "main")
    listed = hiwater("history", "--json=-")
    assert max(point["value"] for point in listed.json["series"][0]["points"]) < 2
    assert "left out 2 runs" in listed.err
    points = hiwater("history", "--json=-", "--branch=topic").json["series"][0]["points"]
    assert points[-1]["value"] == 7
    assert "--branch: the history has no runs" in hiwater("changes", "--branch=nope").err


def test_machine_variable_renames_another_tools_host():
    sample = next((ROOT / "tests/formats/samples").glob("pytest*"))
    hiwater("import", sample, env={"HIWATER_MACHINE": "ci"})
    assert hiwater("history", "--runs", "--json=-").json["runs"][0]["machine"] == "ci"


def test_twins_are_both_stored_and_the_larger_is_judged():
    commit()
    Path("tracked").touch()
    git("add", "tracked")
    run_python("""
        import hiwater
        def scope(size):
            return {"name": "s", "metrics": {"host_peak": {"unit": "bytes", "value": size}}}
        hiwater.save(*(hiwater.Result(scope(size)) for size in (10, 900, 20)))
        assert len(hiwater.history()[0].results) == 3""")
    assert hiwater("check", "--json=-").json["verdicts"][0]["new"] == 900


@pytest.mark.unsanitized
def test_our_own_failure_is_not_a_status_that_pipelines_excuse():
    keep(records_from({"a": [1, 1, 1]}))
    Path("vast.json").write_text('{"benchmarks": [], "context": {"a": "%s"}}' % ("x" * 60_000_000))
    outcome = hiwater("check", "--results=vast.json", before=["prlimit", "--as=110000000"])
    assert (outcome.status, "hiwater itself" in outcome.err) == (125, True), outcome.err


def test_exports_keep_the_mark_of_a_bound():
    keep(records_from({"a": [1]}, incomplete="half of it was seen"))
    assert hiwater("export", "--csv=-").out.splitlines()[1].endswith(",lower")
    assert hiwater("history", "--json=-").json["series"][0]["points"][0]["bound"] == "lower"
    hiwater("export", "--asv=asv")
    assert not [path for path in Path("asv").glob("results/*/0*.json") if "1.0" in path.read_text()]


def test_changes_of_one_range_are_grouped_under_its_subjects():
    for number in range(8):
        commit()
        git("commit", "--quiet", "--allow-empty", f"--message=work {number}")
        cases = [{"command": name, "times": [1 + (number > 3)]} for name in "ab"]
        hiwater("import", "-", input=json.dumps({"results": cases}))
    lines = hiwater("changes").out.splitlines()
    assert lines[2].endswith("work 4; change")
    assert [line.split()[0] for line in lines[3:5]] == ["a", "b"]


def test_rows_that_say_nothing_are_folded():
    wild = {"wild": [1, 30, 0.05, 2]}
    keep(records_from({str(n): [1, 1, 1, 1 + (n == 0)] for n in range(20)} | wild))
    shown = hiwater("check").out
    assert "19 more are the same or unsure" in shown
    assert "too wide to tell" in shown and len(shown.splitlines()) < 10
