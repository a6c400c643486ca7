"""What was built or imported with a release goes on working.

A release's folder has its headers, its library's symbols, and a history into which it imported the
files that imported.txt lists. None of that is ever edited.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, ROOT, hiwater, run

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("[0-9]*"))
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def symbols_of(release):
    """Each one's kind and name."""
    return [line.split() for line in (release / "symbols.txt").read_text().splitlines()]


@every_release
@pytest.mark.unsanitized
def test_program_built_for_a_release_runs_on_todays_library(release, tmp_path):
    # It links against names alone, so that it has no versions that the release did not have.
    functions = [name for kind, name in symbols_of(release) if kind == "T"]
    Path("names.c").write_text("".join(f"void {name}(void) {{}}\n" for name in functions))
    run("gcc", "-shared", "-fPIC", "-Wl,-soname,libhiwater.so.1", "names.c", "-o", "libhiwater.so")
    run(
        "g++",
        "-std=c++17",
        "-O1",
        f"-I{release}/include",
        HERE / "old_program.cpp",
        "-L.",
        "-lhiwater",
    )

    env = Nvidia(tmp_path, 2).env
    env["LD_LIBRARY_PATH"] += f":{BUILD}/lib"
    outcome = hiwater("--json=-", program="./a.out", env=env)
    assert outcome.status == 0, outcome.err
    timed, skipped = outcome.json["results"]
    assert timed["metrics"]["count"]["value"] == 3.5
    assert (timed["sampling"]["iterations"], skipped["message"]) == (20, "on purpose")


@every_release
@pytest.mark.unsanitized
def test_released_symbols_keep_their_version_and_no_others_get_it(release):
    exported = run("nm", "--dynamic", "--defined-only", BUILD / "lib/libhiwater.so")
    versions = [f"HIWATER_{one.name}" for one in RELEASES[: RELEASES.index(release) + 1]]
    found = re.findall(r"(\w+)@@?(\S+)", exported)
    assert {name for name, version in found if version in versions and name != version} == {
        name for _, name in symbols_of(release)
    }


def types_in(headers, name):
    flags = ["-std=c++17", "-g", "-femit-class-debug-always", "-shared", "-fPIC"]
    run("g++", *flags, f"-I{headers}", HERE / "public_types.cpp", "-o", name)
    return name


def abi_changes(old, new):
    done = subprocess.run(
        ["abidiff", "--no-default-suppression", old, new], capture_output=True, text=True
    )
    return done.stdout + done.stderr if done.returncode else ""


@every_release
@pytest.mark.unsanitized
def test_public_types_keep_their_layout(release):
    old = types_in(release / "include", "old.so")
    assert abi_changes(old, types_in(ROOT / "include", "new.so")) == ""

    # The guard itself: a figure more in Measurement must not get past it.
    grown = Path(shutil.copytree(ROOT / "include", "grown"), "hiwater/measure.hpp")
    grown.write_text(grown.read_text().replace("double time = 0;", "double time = 0, more = 0;"))
    assert "Measurement" in abi_changes(old, types_in("grown", "grown.so"))


@every_release
def test_file_that_a_release_imported_adds_nothing(release):
    shutil.copy(release / "imported.db", "history.db")
    paths = [ROOT / "tests" / line for line in (release / "imported.txt").read_text().split()]
    answer = hiwater("import", "--db=history.db", "--json=-", *paths).json
    assert (answer["imported"], answer["already_stored"]) == (0, len(paths))
