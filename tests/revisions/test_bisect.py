import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.revisions.scripts import JOB, job, places_of, verdict_on
from tests.support.git import all_files, commit_files, git
from tests.support.program import hiwater

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow, pytest.mark.real_time]


def history(sizes, more=None):
    """A commit for each, in which the lines move down by one. None does not build."""
    return [
        commit_files(
            {"job.py": job(size, at, (more or {}).get(at, "")) if size else "broken("},
            f"commit {at}",
        )
        for at, size in enumerate(sizes)
    ]


def bisect(good, *flags, metric="host_peak", **options):
    follow = [f"--metric={metric}"] if metric else []
    return hiwater(
        "bisect", good, "HEAD", "--json=-", *follow, *flags, "--", *JOB.split(), **options
    )


def test_the_commit_and_the_line_past_a_broken_commit():
    commits = history([20] * 8 + [None] + [20] * 2 + [30] * 6)
    before = all_files()
    outcome = bisect(commits[0])
    answer = outcome.json
    assert (outcome.status, answer["commit"], answer["subject"]) == (0, commits[11], "commit 11")
    assert answer["confidence"] >= 0.99 and answer["builds"] <= 9
    assert places_of(verdict_on("host_peak", answer)["causes"]) == ["job.py:13"]
    assert [one["commit"] for one in answer["skipped"]] == [commits[8]]
    assert all_files() == before


def test_it_picks_the_metric_and_says_all_in_words():
    slow = "import time; time.sleep(0.2)"
    commits = history([1, 1, 50, 50], dict.fromkeys(range(4), slow))
    outcome = hiwater("bisect", commits[0], "HEAD", "--time=3s", "--", *JOB.split())
    for words in (f"{commits[2][:8]} commit 2", "host_peak +", "job.py:4", "(50 << 20)"):
        assert words in outcome.out


def test_a_commit_that_does_not_build_beside_the_step_leaves_a_range():
    commits = history([20, 20, 20, None, 40, 40])
    outcome = bisect(commits[0], f"--build={sys.executable} -m py_compile job.py")
    assert (outcome.status, outcome.json["commit"]) == (3, None)
    odds = {one["commit"]: one["probability"] for one in outcome.json["candidates"]}
    assert odds == pytest.approx({commits[3]: 0.5, commits[4]: 0.5}, abs=0.01)


@pytest.mark.parametrize("sizes", [(20, 40, 70), (20, 30, 120), (20, 90, 115)], ids=str)
def test_two_steps(sizes):
    commits = history([sizes[0]] * 3 + [sizes[1]] * 6 + [sizes[2]] * 4)
    steps = bisect(commits[0]).json["steps"]
    assert [step["commit"] for step in steps] == [commits[3], commits[9]]


def test_a_gain_is_found_too():
    commits = history([50, 50, 50, 20, 20])
    assert bisect(commits[0]).json["commit"] == commits[3]


def test_it_goes_into_a_merged_branch():
    (first,) = history([20])
    git("switch", "--quiet", "--create", "topic")
    topic = history([20, 20, 45, 45, 45])
    git("switch", "--quiet", "main")
    commit_files({"a": "1"})
    git("merge", "--quiet", "--no-edit", "topic")
    merge = git("rev-parse", "HEAD")
    commit_files({"a": "2"})
    answer = bisect(first).json
    assert (answer["commit"], answer["merge"]) == (topic[2], merge)


@pytest.mark.parametrize(
    "death", ["import time; time.sleep(600)", "import os; os.kill(os.getpid(), 9)", "b'x' * 2**60"]
)
def test_a_time_out_or_a_lack_of_memory_is_evidence(death):
    commits = history([20] * 5, {3: death, 4: death})
    assert bisect(commits[0], "--timeout=2s").json["commit"] == commits[3]


@pytest.mark.parametrize("step", [2, 10])
def test_a_death_that_was_mended_is_not_blamed(step):
    deaths = dict.fromkeys(range(4, 8), "b'x' * 2**60")
    commits = history([20] * step + [40] * (13 - step), deaths)
    steps = bisect(commits[0]).json["steps"]
    assert [step["commit"] for step in steps] == [commits[step]]


def test_a_step_among_deaths_is_a_range():
    commits = history([20] * 6 + [40] * 7, dict.fromkeys(range(4, 8), "b'x' * 2**60"))
    outcome = bisect(commits[0])
    assert (outcome.status, outcome.json["commit"]) == (3, None)
    assert [one["commit"] for one in outcome.json["candidates"]] == commits[4:9]


def test_a_broken_commit_after_deaths_hides_no_step():
    commits = history([20] * 8 + [40, None] + [40] * 3, dict.fromkeys((5, 6), "b'x' * 2**60"))
    assert bisect(commits[0]).json["commit"] == commits[8]


def test_a_failure_after_talk_of_memory_is_no_evidence():
    talk = "import sys; print('will retry if out of memory', file=sys.stderr)\n{}['key']"
    commits = history([20, 20, 20, 20, 40], {2: talk})
    assert [one["commit"] for one in bisect(commits[0]).json["skipped"]] == [commits[2]]


def test_ends_that_do_not_differ_blame_nothing():
    commits = history([20, 40, 20])
    outcome = bisect(commits[0])
    assert (outcome.status, outcome.json["commit"], outcome.json["builds"]) == (3, None, 2)


def test_an_interrupted_search_resumes(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("outside")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    commits = history([20] * 21 + [40] * 12)
    # The fifth build sends a signal to the hiwater that started it.
    log = folder / "built"
    build = (
        f"git rev-parse HEAD >> {log}; test $(wc -l < {log}) != 5 || (kill $MEASURER; sleep 600)"
    )
    start = ["sh", "-c", 'MEASURER=$$ exec "$@"', "sh"]
    first = bisect(commits[0], f"--build={build}", before=start)
    assert ("resumes" in first.err, first.json["commit"]) == (True, None)
    measured = log.read_text().split()[2:4]
    outcome = bisect(commits[0], f"--build={build}")
    assert (outcome.json["commit"], "resuming" in outcome.err) == (commits[21], True)
    assert not set(measured) & set(log.read_text().split()[5:])
    assert os.listdir(folder) == ["built"]


def test_changes_gives_the_command_for_a_range():
    commits = []
    for at, size in enumerate([20] * 10 + [50] * 11):
        commits.append(commit_files({"job.py": job(size, at)}))
        if at % 4 == 0:
            hiwater("run", "--save", "--", *JOB.split())
    lines = hiwater("changes", "host_peak").out.splitlines()
    line = next(line for line in lines if "hiwater bisect" in line and "host_peak" in line)
    words = shlex.split(line[line.index("hiwater bisect") :])
    assert hiwater("bisect", "--json=-", *words[2:]).json["commit"] == commits[10]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["HEAD~", "HEAD"], "give a good revision"),
        (["HEAD", "HEAD~", "--", "true"], "does not come after"),
        (["HEAD~", "HEAD", "--", "false"], "both ends must build and run"),
        (["HEAD~", "HEAD", "--metric=colour", "--time=0.1s", "--", JOB], "no figure for 'colour'"),
    ],
)
def test_bad_input(arguments, words):
    history([20, 20])
    outcome = hiwater("bisect", *arguments)
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err
    assert Path("job.py").exists()
