import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.revisions.scripts import JOB, PYTHON, job, verdict_on, versus
from tests.support.git import all_files, commit, commit_files, git
from tests.support.program import BUILD, HIWATER, MIB, wait_until

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow, pytest.mark.real_time]


def rise_of(outcome):
    verdict = verdict_on("host_peak", outcome.json)
    return pytest.approx((verdict["new"] - verdict["base"]) / MIB, abs=2)


def test_the_working_tree_is_taken_with_its_changes_and_is_not_touched():
    commit_files({"job.py": job(), ".gitignore": "ignored\n"})
    Path("job.py").write_text(job(more="import staged, untracked\n"))
    Path("staged.py").write_text("a = b'a' * (10 << 20)")
    git("add", "staged.py")
    Path("untracked.py").write_text("b = b'b' * (20 << 20)")
    Path("ignored").touch()
    before = all_files()
    outcome = versus("HEAD", "--build=test ! -e ignored && touch built", JOB)
    assert (outcome.status, rise_of(outcome)) == (1, 30)
    assert all_files() == before


def test_a_folder_that_became_a_link_keeps_its_files(tmp_path_factory):
    commit_files({"job.py": job(), "data/input": "precious"})
    elsewhere = shutil.move("data", tmp_path_factory.mktemp("disk"))
    os.symlink(elsewhere, "data")
    outcome = versus("HEAD", "--build=grep precious data/input", JOB)
    assert (rise_of(outcome), Path("data/input").read_text()) == (0, "precious")


def test_builds_that_are_kept_in_the_working_tree_are_not_copied():
    commit_files({"job.py": job(), "out/README": ""})
    assert rise_of(versus("HEAD", "--keep=out", "--build=test $(ls out) = README", JOB)) == 0
    assert git("status", "--porcelain") == ""


def test_three_dots_start_from_the_merge_base():
    commit_files({"job.py": job(20)})
    git("branch", "topic")
    commit_files({"job.py": job(60)})
    git("switch", "--quiet", "topic")
    commit_files({"job.py": job(40)})
    assert rise_of(versus("main...HEAD", JOB)) == 20
    assert rise_of(versus("main..HEAD", JOB)) == -20


def test_it_runs_in_the_same_subfolder_and_paths_of_one_length(tmp_path_factory):
    commit_files({"sub/job.py": job()})
    log = tmp_path_factory.mktemp("log") / "folders"
    versus("HEAD", f"pwd >> {log}; {JOB}", cwd="sub")
    folders = set(log.read_text().split())
    assert {Path(folder).name for folder in folders} == {"sub"}
    assert (len(folders), len(set(map(len, folders)))) == (2, 1)


def test_each_is_built_once_and_kept_builds_are_used_again(tmp_path_factory):
    commit_files({"job.py": job(20)})
    commit_files({"job.py": job(40)})
    kept = tmp_path_factory.mktemp("kept")
    flags = [f"--build=git rev-parse HEAD >> {kept}/log", f"--keep={kept}/builds"]
    assert [rise_of(versus("HEAD~..HEAD", *flags, JOB)) for _ in range(2)] == [20, 20]
    assert sorted((kept / "log").read_text().split()) == sorted(git("rev-list", "HEAD").split())


def test_submodules_are_at_each_revisions_commit(tmp_path_factory, monkeypatch):
    library = tmp_path_factory.mktemp("library")
    with monkeypatch.context() as patch:
        patch.chdir(library)
        old = commit_files({"job.py": job(20)})
        commit_files({"job.py": job(50, padding=3)})
    commit()
    git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library), "lib")
    for revision in (old, "main"):
        git("-C", "lib", "checkout", "--quiet", revision)
        git("commit", "--quiet", "--all", "--message=move lib")
    outcome = versus("HEAD~..HEAD", f"{PYTHON} lib/job.py")
    (cause,) = verdict_on("host_peak", outcome.json)["causes"]
    assert (cause["stack"][0]["file"], cause["stack"][0]["line"]) == ("lib/job.py", 5)
    assert (rise_of(outcome), cause["touched"]) == (30, True)


def test_together():
    commit_files({"job.py": job(20)})
    commit_files({"job.py": job(50)})
    outcome = versus("HEAD~..HEAD", "--together", JOB)
    assert {verdict["metric"] for verdict in outcome.json["verdicts"]} == {"cpu_time", "host_peak"}
    assert rise_of(outcome) == 30


def worse_cases(outcome):
    return {one["name"] for one in outcome.json["verdicts"] if one["verdict"] == "worse"}


@pytest.mark.parametrize("command", ["cat results.json", "cp results.json out.json"])
def test_a_command_that_writes_results_has_each_case_judged(command):
    for slow in (100, 200):
        rows = [
            {"name": name, "iterations": 9, "real_time": time, "cpu_time": time, "time_unit": "ns"}
            for name, time in (("steady", 100), ("slows", slow))
        ]
        commit_files({"results.json": json.dumps({"context": {}, "benchmarks": rows})})
    assert worse_cases(versus("HEAD~..HEAD", "--time=1min", command)) == {"slows"}


def test_a_case_that_only_the_change_breaks_fails():
    row = {"iterations": 9, "real_time": 9, "cpu_time": 9, "time_unit": "ns"}
    for error in ({}, {"error_occurred": True, "error_message": "no"}, {}):
        rows = [{"name": "steady", **row}, {"name": "breaks", **row, **error}]
        commit_files({"results.json": json.dumps({"context": {}, "benchmarks": rows})})
    pairs = ["HEAD~2..HEAD~", "HEAD~..HEAD"]
    assert [versus(pair, "cat results.json").status for pair in pairs] == [1, 0]


@pytest.mark.parametrize(
    ("start", "is_seen"), [("A=1 ./bench", True), ("true && ./bench", False)], ids=["plain", "list"]
)
def test_a_benchmark_program_is_never_passed_by_its_whole_time(start, is_seen):
    commit_files({"a": ""})
    build = f"--build=cp {BUILD}/tests/harness_baselines bench"
    command = f"{start} --filter=^built.*slows"
    outcome = versus("HEAD", build, "--threshold=1000%", command)
    names = {verdict["name"] for verdict in outcome.json["verdicts"]}
    assert (outcome.status, command in names) == ((0, False) if is_seen else (3, True))


def test_a_program_of_google_benchmark_is_run_case_by_case():
    commit_files({"which": f"{BUILD}/tests/google_cases"})
    commit_files({"which": f"{BUILD}/tests/google_cases_later"})
    flags = ["--build=ln -s $(cat which) bench", "--threshold=100%", "--time=2s", "--together"]
    assert worse_cases(versus("HEAD~..HEAD", *flags, "./bench")) == {
        f"spin<int* [2]>/n:{n}" for n in (100, 1000)
    }


def test_pytest_benchmark():
    test = "def test_sum(benchmark): benchmark(sum, range({}))\n"
    commit_files({"test_it.py": test.format(1_000)})
    commit_files({"test_it.py": test.format(100_000)})
    command = f"{sys.executable} -m pytest -p pytest_benchmark.plugin --benchmark-max-time=0.01"
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    (name,) = worse_cases(versus("HEAD~..HEAD", "--time=8s", command, env=env))
    assert "test_sum" in name


class TestTheSameInstalledCode:
    def check(self, outcome, words):
        assert outcome.status == 3
        assert words in " ".join(outcome.json["notes"])

    def test_a_package_that_is_installed_from_the_users_tree(self):
        commit_files({"src/pkg/__init__.py": job(20), "job.py": "import pkg"})
        commit_files({"src/pkg/__init__.py": job(50)})
        flags = ["HEAD~..HEAD", "--threshold=60%"]
        outcome = versus(*flags, JOB, env={"PYTHONPATH": os.path.abspath("src")})
        self.check(outcome, "src/pkg/__init__.py, and not the checkout's")
        assert rise_of(versus(*flags, JOB, env={"PYTHONPATH": "src"})) == 30

    def test_a_script_that_is_named_in_the_users_tree(self):
        for size in (20, 50):
            commit_files({"job.py": job(size, more="open('data').read()"), "data": "text"})
        outcome = versus("HEAD~..HEAD", "--threshold=100%", f"{PYTHON} {os.getcwd()}/job.py")
        self.check(outcome, "job.py, and not the checkout's")

    @pytest.mark.parametrize("module", ["job", "built"])
    def test_a_script_that_is_held_fixed_on_purpose(self, module):
        for size in (20, 50):
            commit_files({"job.py": job(size), "tools/main.py": f"import {module} # {size}"})
        command = f"{PYTHON} {os.getcwd()}/tools/main.py"
        outcome = versus(
            "HEAD~..HEAD", "--build=cp job.py built.py", command, env={"PYTHONPATH": "."}
        )
        assert rise_of(outcome) == 30
        assert "same code" not in " ".join(outcome.json["notes"])

    def test_a_program_from_the_search_path(self):
        commit_files({"input": "text"})
        build = f"--build=cp {shutil.which('cat')} ."
        self.check(versus("HEAD", build, "--threshold=60%", "cat input"), "uses the installed cat")


def test_a_base_that_does_not_run_is_no_pass():
    commit()
    commit_files({"job.py": job()})
    outcome = versus("HEAD~..HEAD", JOB)
    assert (outcome.status, "Nothing was compared" in outcome.out) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere", JOB], "'nowhere' names no commit"),
        (["--output=x", JOB], "names no commit"),
        (["..HEAD", JOB], "has no base"),
        (["HEAD", JOB, JOB], "takes one command"),
        (["HEAD", "--build=echo 'a.c:1: error: no'; echo done; false", JOB], "a.c:1: error: no"),
        (["HEAD", "--keep=", JOB], "has no name"),
        (["HEAD", "--build=false\ntrue", JOB], "its build failed"),
        (["HEAD", f"{PYTHON} missing.py"], "missing.py"),
    ],
)
def test_bad_input(arguments, words):
    commit_files({"job.py": job()})
    outcome = versus(*arguments)
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_build_leaves_nothing(number, scratch):
    commit_files({"job.py": job()})
    build = "--build=sleep 600 & echo $! > pid.new; mv pid.new pid; wait"
    with subprocess.Popen(
        [HIWATER, "versus", "--revisions=HEAD", build, JOB],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        start_new_session=True,
    ) as process:
        sleeper = int(wait_until(lambda: next(scratch.glob("*/*/pid"), None)).read_text())
        os.killpg(process.pid, number)
    assert process.returncode in (-number, 128 + number)
    wait_until(lambda: not Path(f"/proc/{sleeper}").exists())


def test_runs_that_share_a_folder_of_builds_take_turns(tmp_path_factory):
    commit_files({"job.py": job()})
    kept = tmp_path_factory.mktemp("kept")
    build = f"touch {kept}/building; until test -e {kept}/go; do sleep 0.01; done"
    line = [HIWATER, "versus", "--revisions=HEAD", "--time=10ms", f"--keep={kept}", "--build"]
    with subprocess.Popen([*line, build, JOB], stdout=subprocess.DEVNULL) as first:
        wait_until((kept / "building").exists)
        with subprocess.Popen([*line, "true", JOB], stderr=subprocess.PIPE, text=True) as second:
            told = second.stderr.readline()
            (kept / "go").touch()
            second.stderr.read()
    assert "waiting for another hiwater" in told
    assert 2 not in (first.returncode, second.returncode)
