import re
import sys
from pathlib import Path

import pytest

from tests.revisions.scripts import JOB, PYTHON, job, places_of, verdict_on, versus
from tests.support.browser import chromium
from tests.support.git import commit_files, git
from tests.support.program import MIB, hiwater

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow, pytest.mark.real_time]


def explained(before, after, *arguments, metric="host_peak"):
    commit_files(before)
    commit_files(after)
    return verdict_on(metric, versus("HEAD~..HEAD", *(arguments or [JOB])).json)


def test_the_line_that_grew_is_named_though_all_lines_moved():
    verdict = explained({"job.py": job(20)}, {"job.py": job(40, padding=7)})
    (cause,) = verdict["causes"]
    assert places_of([cause]) == ["job.py:9"]
    assert [cause["base"] / MIB, cause["new"] / MIB] == pytest.approx([20, 40], abs=2)
    assert (cause["touched"], cause["source"]) == (True, "table = b't' * (40 << 20)")


def test_code_that_moved_to_another_file_is_not_new():
    function = "def load():\n    return b'r' * (30 << 20)\n"
    use = "rows = load()\ntable = b't' * ({} << 20)\n"
    after = {"job.py": "from store import load\n" + use.format(40), "store.py": function}
    verdict = explained({"job.py": function + use.format(20)}, after)
    assert places_of(verdict["causes"]) == ["job.py:3"]
    assert not verdict.get("moved") and not verdict.get("shrunk")


def test_an_untouched_line_leads_to_the_changed_caller():
    code = "def make(size):\n    return b'x' * (size << 20)\ntable = make({})\n"
    (cause,) = explained({"job.py": code.format(20)}, {"job.py": code.format(50)})["causes"]
    assert (places_of([cause]), cause["touched"]) == (["job.py:2"], False)
    assert cause["stack"][cause["touched_caller"]]["line"] == 3


def test_cost_that_only_moved_is_no_cause():
    code = "a = b'a' * ({} << 20)\nb = b'b' * ({} << 20)\nc = b'c' * ({} << 20)\n"
    verdict = explained({"job.py": code.format(50, 10, 5)}, {"job.py": code.format(10, 50, 25)})
    lists = [places_of(verdict[name]) for name in ("causes", "moved", "shrunk")]
    assert lists == [["job.py:3"], ["job.py:2"], ["job.py:1"]]


def test_a_peak_that_moved_blames_only_what_grew_there():
    code = (
        "import time\nraw = b'r' * (100 << 20)\ntime.sleep(0.4)\ndel raw\n"
        "model = b'm' * (70 << 20)\nbatch = b'b' * ({} << 20)\ntime.sleep(0.4)\n"
    )
    files = [{"job.py": code.format(size)} for size in (10, 70)]
    verdict = explained(*files, "--time=4s", JOB)
    assert places_of(verdict["causes"]) == ["job.py:6"]
    assert "the peak has moved" in verdict["causes_note"]


def test_small_objects_are_not_blamed_on_a_temporary_beside_them():
    code = "kept = []\nfor n in range(300_000):\n    word = str(n) * 2\n    {}\n"
    commit_files({"job.py": code.format("pass")})
    commit_files({"job.py": code.format("kept.append(word + '!')")})
    outcome = versus("HEAD~..HEAD", "--time=2s", JOB)
    assert places_of(verdict_on("host_peak", outcome.json)["causes"]) == ["job.py:4"]


def test_cpu_time_in_cpp():
    code = """#include <cstdio>
int main() {{
  volatile double sum = 0;
  for (int n = 0; n < 20000000; ++n) sum = sum + 1;
  for (int n = 0; n < {}; ++n) sum = sum + 2;
}}"""
    files = {"a.cpp": code.format(1)}, {"a.cpp": "\n\n" + code.format(60_000_000)}
    flags = ["--build=c++ -g -O1 a.cpp", "--together", "--time=5s", "./a.out"]
    assert places_of(explained(*files, *flags, metric="cpu_time")["causes"])[0] == "a.cpp:7"


def test_identical_revisions_have_no_causes():
    commit_files({"job.py": job()})
    verdict = verdict_on("host_peak", versus("HEAD..HEAD", JOB).json)
    assert (verdict["verdict"], "causes" in verdict) == ("same", False)


def test_plain_versus_profiles_only_when_asked():
    Path("a.py").write_text(job(20))
    Path("b.py").write_text(job(50, padding=2))
    arguments = ["versus", "--json=-", "--time=0.5s", f"{PYTHON} a.py", f"{PYTHON} b.py"]
    assert "causes" not in verdict_on("host_peak", hiwater(*arguments).json)
    (cause,) = verdict_on("host_peak", hiwater(*arguments, "--why").json)["causes"]
    assert (Path(cause["stack"][0]["file"]).name, cause["stack"][0]["line"]) == ("b.py", 4)


@pytest.mark.parametrize("command", [["compare", "HEAD~", "HEAD"], ["check"]])
def test_stored_profiles_explain(command):
    for padding, size in enumerate([20, 20, 20, 20, 50]):
        commit_files({"job.py": job(size, padding)})
        assert hiwater("why", "--save", "--", sys.executable, "-S", "job.py").status == 0
    (cause,) = verdict_on("host_peak", hiwater(*command, "--json=-").json)["causes"]
    assert (places_of([cause]), cause["touched"]) == (["job.py:6"], True)


def test_stored_profiles_explain_a_second_bad_commit_amid_other_records():
    for padding, size in enumerate([20, 20, 20, 20, 50, 50]):
        commit_files({"job.py": job(size, padding)})
        assert hiwater("why", "--save", "--", sys.executable, "-S", "job.py").status == 0
        other_tool = f'{{"results": [{{"command": "other", "times": [1.00{padding}]}}]}}'
        assert hiwater("import", "-", input=other_tool).status == 0
    verdict = verdict_on("host_peak", hiwater("check", "--json=-").json)
    assert (verdict["commits_worse"], places_of(verdict["causes"])) == (2, ["job.py:7"])


def test_markdown_and_page_link_the_line_and_keep_text_as_text():
    name = "a <b> (c).py"
    commit_files({name: job(20)})
    evil = "# <img src=x onerror=alert(1)> | `x`"
    head = commit_files({name: job(50).rstrip() + evil})
    git("remote", "add", "origin", "git@github.com:owner/project.git")
    versus("HEAD~..HEAD", "--markdown=a.md", "--output=a.html", f"{PYTHON} '{name}'")
    link = f"https://github.com/owner/project/blob/{head}/a%20%3Cb%3E%20%28c%29.py#L2"
    markdown = Path("a.md").read_text()
    assert f"]({link})" in markdown
    assert "<img" not in re.sub(r"(`+).*?(?<!`)\1(?!`)|\\<", "", markdown)
    with chromium() as browser:
        page = browser.new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.goto(Path("a.html").absolute().as_uri())
        assert page.locator(".causes a").first.get_attribute("href") == link
        assert evil in page.locator(".causes code").first.inner_text()
        assert page.get_by_text("red grew, and green shrank").count() > 0
        assert (page.locator("img").count(), errors) == (0, [])
