"""Every `sh` example in the docs runs, a page at a time, in a new git repository."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.git import commit
from tests.support.nvidia import Nvidia
from tests.support.program import HIWATER, ROOT, hiwater
from tests.support.python import run_pytest, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples_in(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples_in, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    commit()
    Path("examples").symlink_to(ROOT / "examples")
    Path("build").symlink_to(HIWATER.parents[1])
    path = f"{HIWATER.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | Nvidia(tmp_path, 2).env | {"PATH": path}
    script = "\n".join(examples_in(page))
    done = subprocess.run(["bash", "-ex", "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_python_examples_run():
    commit()
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S
    )
    assert len(blocks) == 2
    run_python(blocks[0])
    assert run_pytest(blocks[1], "--benchmark-max-time=0.01").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    commands = re.findall(r"^  ([a-z-]+(?: [a-z]+)?)  ", hiwater("--help").out, re.M)
    assert commands
    for command in commands:
        for option in re.findall(r"--[a-z-]+", hiwater(*command.split(), "--help").out):
            assert option in manual, f"{command} {option}"
