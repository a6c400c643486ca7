"""The steps of the action and of the template, as a runner would carry them out."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
import yaml

from tests.revisions.scripts import JOB, job
from tests.support import action
from tests.support.git import commit_files, git
from tests.support.program import HIWATER, ROOT

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]

TEMPLATE = yaml.safe_load((ROOT / "packaging/gitlab-template.yml").read_text())[".hiwater"]
BASE = "$(touch${IFS}injected)`touch${IFS}injected`'\";x"
PATH = f"{HIWATER.parent}:{os.environ['PATH']}"


@pytest.fixture
def pull_request(monkeypatch, tmp_path):
    """Leaves us in a shallow clone of the merge, as GitHub does. The base has moved on."""

    def open_with(before, after):
        Path("origin").mkdir()
        monkeypatch.chdir("origin")
        fork = commit_files(before)
        git("branch", "--move", BASE)
        git("switch", "--quiet", "--create", "topic")
        commit_files(after, "$(touch injected)")
        git("switch", "--quiet", BASE)
        commit_files({"other": "work"})
        git("switch", "--quiet", "--create", "merge")
        git("merge", "--quiet", "--no-edit", "topic")
        git("clone", "--quiet", "--depth=1", f"file://{tmp_path}/origin", "../clone")
        monkeypatch.chdir("../clone")
        return fork

    yield open_with
    assert list(tmp_path.rglob("injected")) == []


def run_action(folder, path=PATH, **inputs):
    usual = {"command": JOB, "base": BASE, "time": "1s", "threshold": "40%"}
    return action.run_steps(folder, path, **usual | inputs)


def test_the_action_fails_for_more_memory_and_names_the_line(pull_request, tmp_path):
    pull_request({"job.py": job(20)}, {"job.py": job(70)})
    status, summary = run_action(tmp_path, build="cp job.py built.py")
    assert (status, "job.py:2" in summary) == (1, True)


def test_the_action_passes_an_innocent_change(pull_request, tmp_path):
    pull_request({"job.py": job(20)}, {"job.py": job(20, padding=1)})
    status, summary = run_action(tmp_path, together="true", threshold="100%")
    assert (status, bool(summary)) == (0, True)


def test_a_new_benchmark_passes_unless_the_action_is_strict(pull_request, tmp_path):
    pull_request({"a": ""}, {"job.py": job()})
    assert [run_action(tmp_path, strict=strict)[0] for strict in ("false", "true")] == [0, 3]


def test_a_program_that_is_built_from_an_added_source_is_a_new_benchmark(pull_request, tmp_path):
    pull_request({"a": ""}, {"src/bench.py": job()})
    build = "test ! -e src || cp src/bench.py bench"
    assert run_action(tmp_path, build=build, command=f"{sys.executable} bench")[0] == 0


def test_the_action_fails_if_the_base_lacks_only_a_flag(pull_request, tmp_path):
    refusing = job(more="import sys; assert len(sys.argv) == 1")
    pull_request({"job.py": refusing}, {"job.py": job(70), "new.yaml": ""})
    assert run_action(tmp_path, command=f"{JOB} --config new.yaml")[0] == 3


def test_the_action_fetches_the_bases_commit_of_a_submodule(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for name in ("library", "origin"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "library")
    small, large = (commit_files({"job.py": job(size)}) for size in (20, 70))
    monkeypatch.chdir(tmp_path / "origin")
    commit_files({"a": ""})
    git("submodule", "--quiet", "add", f"file://{tmp_path}/library")
    for branch, wanted in [("base", small), ("topic", large)]:
        git("switch", "--quiet", "--create", branch)
        git("-C", "library", "checkout", "--quiet", wanted)
        git("commit", "--quiet", "--all", "--message=library")
    shallow = ["--depth=1", "--recurse-submodules", "--shallow-submodules"]
    git("clone", "--quiet", *shallow, f"file://{tmp_path}/origin", "../clone")
    monkeypatch.chdir("../clone")
    assert run_action(tmp_path, base="base", command=f"{sys.executable} library/job.py")[0] == 1


def test_the_action_fails_if_it_measures_no_code_of_the_change(pull_request, tmp_path):
    pull_request({"job.py": job(20)}, {"job.py": job(70)})
    status, summary = run_action(tmp_path, command="sleep 0.01", threshold="1000%")
    assert (status, "same code" in summary) == (3, True)


def test_the_action_has_a_summary_if_the_change_does_not_run(pull_request, tmp_path):
    pull_request({"job.py": job()}, {"job.py": "broken("})
    status, summary = run_action(tmp_path)
    assert (status, "compared nothing" in summary) == (2, True)


@pytest.mark.parametrize(("strict", "status"), [("", 3), ("true", 1)])
def test_the_template_lets_a_new_benchmark_pass_unless_strict(pull_request, strict, status):
    fork = pull_request({"a": ""}, {"job.py": job()})
    git("fetch", "--quiet", "--unshallow")
    env = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": fork, "HIWATER_COMMAND": JOB, "HIWATER_STRICT": strict}
    done = subprocess.run(["sh", "-ec", *TEMPLATE["script"]], env=os.environ | env | {"PATH": PATH})
    assert (done.returncode, TEMPLATE["allow_failure"]) == (status, {"exit_codes": 3})


def test_the_action_comments_once_and_then_rewrites_that(pull_request, tmp_path):
    pull_request({"job.py": job(20)}, {"job.py": job(70)})
    (tmp_path / "gh").write_text(f"""#!{sys.executable}
import json, os, sys
with open("{tmp_path}/calls", "a+") as calls:
    if "--method" in sys.argv:
        body = open(sys.argv[-1].removeprefix("body=@")).read()
        print(json.dumps([*sys.argv[4:6], body]), file=calls)
    elif calls.seek(0) == 0 and os.environ["MARK"] in calls.read():
        print(42)
""")
    (tmp_path / "gh").chmod(0o755)
    for _ in range(2):
        assert run_action(tmp_path, f"{tmp_path}:{PATH}", comment="true")[0] == 1
    first, second = map(json.loads, (tmp_path / "calls").read_text().splitlines())
    assert first[:2] == ["POST", "repos/owner/project/issues/7/comments"]
    assert second[:2] == ["PATCH", "repos/owner/project/issues/comments/42"]
    assert "job.py:2" in second[2]


def test_the_template_fails_for_more_memory_and_leaves_a_note(pull_request):
    fork = pull_request({"job.py": job(20)}, {"job.py": job(70)})
    git("fetch", "--quiet", "--unshallow")
    notes = []

    class GitLab(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            notes.append((self.path, self.headers["PRIVATE-TOKEN"], "job.py:2" in form["body"][0]))
            self.send_response(201)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), GitLab) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        env = os.environ | {
            "PATH": PATH,
            "no_proxy": "*",
            "CI_API_V4_URL": f"http://127.0.0.1:{server.server_port}",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": fork,
            "CI_MERGE_REQUEST_PROJECT_ID": "3",
            "CI_MERGE_REQUEST_IID": "7",
            "HIWATER_COMMAND": JOB,
            "HIWATER_BUILD_COMMAND": 'test -z "$HIWATER_TOKEN"',
            "HIWATER_TIME": "1s",
            "HIWATER_TOKEN": "secret",
        }
        statuses = [
            subprocess.run(["sh", "-ec", *TEMPLATE[part]], env=env).returncode
            for part in ("script", "after_script")
        ]
    assert (statuses, notes) == ([1, 0], [("/projects/3/merge_requests/7/notes", "secret", True)])
    assert all(map(os.path.getsize, TEMPLATE["artifacts"]["paths"]))
