"""What was written or imported with a release goes on working.

A release's folder has a history into which it imported the files that imported.txt lists. Neither
is ever edited.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, ROOT, hiwater, run

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("[0-9]*"))
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.mark.unsanitized
def test_program_that_follows_released_docs_compiles_and_runs(tmp_path):
    library = [f"-I{ROOT}/include", f"-L{BUILD}/lib", "-lhiwater"]
    run("g++", "-std=c++17", HERE / "documented_api.cpp", *library)
    env = Nvidia(tmp_path, 2).env
    env["LD_LIBRARY_PATH"] += f":{BUILD}/lib"
    outcome = hiwater("--json=-", program="./a.out", env=env)
    assert outcome.status == 0, outcome.err
    timed, skipped = outcome.json["results"]
    assert timed["metrics"]["count"]["value"] == 3.5
    assert (timed["sampling"]["iterations"], skipped["message"]) == (20, "on purpose")


@every_release
def test_file_that_a_release_imported_adds_nothing(release):
    shutil.copy(release / "imported.db", "history.db")
    paths = [ROOT / "tests" / line for line in (release / "imported.txt").read_text().split()]
    answer = hiwater("import", "--db=history.db", "--json=-", *paths).json
    assert (answer["imported"], answer["already_stored"]) == (0, len(paths))
