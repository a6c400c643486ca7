"""Every example in the docs runs, a page at a time, in a new git repository."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import hiwater as package
from hiwater import _core
from tests.support.docs import BLOCK, FILE_NAME, PROMPT, run_examples
from tests.support.git import commit, git
from tests.support.program import HIWATER, ROOT, hiwater, options_by_command

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
@pytest.mark.slow
@pytest.mark.real_time
def test_examples_run(page):
    run_examples(page.read_text())


def test_every_command_is_shown_with_its_output():
    texts = "".join(page.read_text() for page in PAGES)
    shown = [command for command, output in PROMPT.findall(texts) if not output.startswith("```")]
    for name in options_by_command():
        assert any(f"hiwater {name}" in command for command in shown), name


def test_every_function_of_the_package_has_an_example():
    blocks = [block for page in PAGES for _, block in BLOCK.findall(page.read_text())]
    code = "".join(filter(FILE_NAME.match, blocks))
    assert [
        name for name in package.__all__ if name.islower() and f"hiwater.{name}" not in code
    ] == []


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_ci_recipe_passes_until_a_branch_takes_more_memory(service, request):
    blocks = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S)
    github, gitlab = map(yaml.safe_load, blocks[-2:])
    env = os.environ | {"PATH": f"{HIWATER.parent}:{os.environ['PATH']}"}
    if service == "github":
        job = github["jobs"]["performance"]
        by_hand = [step["run"] for step in job["steps"] if "run" in step]
        lines = [step["run"] for step in job["steps"] if "run" in step and "if" not in step]
        env |= job["env"] | {"GITHUB_STEP_SUMMARY": "summary.md"}
    else:
        job = gitlab["performance"]
        lines, by_hand = job["script"], gitlab["accept"]["script"]
        env["HIWATER_DB"] = request.getfixturevalue("postgresql").new_database()

    def carry_out(steps, branch):
        named = env | {"GITHUB_REF_NAME" if service == "github" else "CI_COMMIT_REF_NAME": branch}
        # Times are left out, since the test's machine is noisy.
        Path(".hiwater.conf").write_text("better *time=ignore\n")
        status = subprocess.run(["bash", "-ec", "\n".join(steps)], env=named).returncode
        return status, hiwater("check", "--json=-", env=named).json

    def pipeline(branch, mebibytes):
        git("switch", "--quiet", "--detach", commit())
        Path("benchmark").write_text(f"#!{sys.executable} -S\nb'x' * ({mebibytes} << 20)\n")
        Path("benchmark").chmod(0o755)
        return carry_out(lines, branch)

    assert (pipeline("main", 10)[0], carry_out(by_hand, "main")[0]) == (3, 0)
    assert [pipeline("main", 10)[0] for _ in range(2)] == [0, 0]
    status, answer = pipeline("topic", 90)
    worse = [v["metric"] for v in answer["verdicts"] if v["verdict"] == "worse"]
    assert (status, "host_peak" in worse, answer["base"][-4:]) == (1, True, "main")
    assert Path("summary.md" if service == "github" else "report.html").stat().st_size > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def words_in_code(page):
    """Whole words, so that --time is not found in --timeout."""
    code = re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.S)
    return set(re.findall(r"[\w-]+", " ".join(code)))


def test_every_option_is_documented():
    """On one page, which shows the command too."""
    for command, options in options_by_command().items():
        pages = [page for page in PAGES if f"hiwater {command}" in page.read_text()]
        assert pages, command
        lacking = [set(options) - {"--help"} - words_in_code(page) for page in pages]
        assert min(lacking, key=len) == set(), command


def test_every_metric_is_documented():
    assert _core.metric_units().keys() <= words_in_code(ROOT / "docs/records.md")
