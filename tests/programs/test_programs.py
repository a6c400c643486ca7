"""Real programs print the same and exit with the same status, with and without hiwater.

Every run is compared with the known right outcome, so three runs that fail alike do not pass.
"""

import os
import re
import shlex
import shutil

import pytest

from tests.programs.catalog import PROGRAMS
from tests.programs.isolation import home_with, run_isolated
from tests.support.program import HIWATER, ROOT, run, strict_json


@pytest.fixture(scope="module", params=PROGRAMS, ids=lambda program: program.name)
def program(request):
    return request.param


@pytest.fixture(scope="module")
def files(program, tmp_path_factory):
    """The program's sources, and what is built from them."""
    folder = tmp_path_factory.mktemp(program.name)
    for name in program.sources.split():
        shutil.copy(ROOT / "tests/programs/sources" / name, folder)
    env = {"PATH": os.defpath, "HOME": tmp_path_factory.getbasetemp(), "VENV": ROOT / ".venv"}
    run("sh", "-ec", program.build, cwd=folder, env=env)
    return folder


def assert_right(outcome, program):
    print(outcome.out, outcome.err, sep="\n")  # Shown in full if the test fails.
    assert outcome.status == program.status
    assert re.sub(program.ignored, "", outcome.out) == program.out
    assert outcome.err == program.err


def test_alone(program, files):
    with home_with(files) as home:
        assert_right(run_isolated(shlex.split(program.command), home), program)


@pytest.mark.parametrize("mode", ["why", "run --trace"], ids=["why", "trace"])
def test_under_hiwater(program, files, mode):
    command = shlex.split(f"./hiwater {mode} --quiet --json record.json -- {program.command}")
    with home_with(files) as home:
        shutil.copy(HIWATER, home / "hiwater")  # The run's user may be unable to read the build.
        assert_right(run_isolated(command, home), program)
        (result,) = strict_json((home / "record.json").read_text())["results"]
    assert result["exit_status"] == program.status
    assert result["metrics"]["host_peak"]["value"] > 0
    if mode == "why":  # A profiler that did nothing would break nothing.
        kinds = {row["kind"] for row in result["why"]["cpu"] if row["seconds"] > 0}
        assert "running" in kinds or "signal stack is too small" in str(result.get("warnings"))
