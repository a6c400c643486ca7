"""Dependencies run one way: each folder includes only those that its CMakeLists.txt names."""

import re

import pytest

from tests.support.program import BUILD, ROOT, hiwater, options_by_command

SRC = ROOT / "src"
LAYERS = re.findall(r"add_subdirectory\((\w+)\)", (SRC / "CMakeLists.txt").read_text())
INTERFACES = ["cli", "cli/args", "library", "python"]


def allowed():
    """For each folder: where its sources are, and what it may include beside itself."""
    folders = {}
    for path in SRC.glob("*/**/CMakeLists.txt"):
        if path.parent.name == "inject":
            continue  # It has a stricter test of its own.
        arguments = re.search(r"hiwater_layer\((.*?)\)", path.read_text(), re.S)[1]
        names = re.match(r"[a-z/\s]*", arguments.partition("INCLUDES")[2])[0]
        folders[str(path.parent.relative_to(SRC))] = set(names.split())
    binding = (ROOT / "python/CMakeLists.txt").read_text()
    folders["python"] = set(
        re.search(r"_includes\(_core PRIVATE (.*?)\)", binding, re.S)[1].split()
    )
    return folders


ALLOWED = allowed()


def folder_of(path):
    return max((name for name in ALLOWED if path.startswith(name + "/")), key=len, default=None)


def sources_of(folder):
    if folder == "python":
        return list((ROOT / "python/binding").rglob("*.[ch]pp"))
    below = (SRC / folder).rglob("*.[ch]pp")
    return [path for path in below if folder_of(str(path.relative_to(SRC))) == folder]


def folders_included_by(source):
    paths = re.findall(r'#include [<"](.*)[>"]', source.read_text())
    assert not any(".." in path for path in paths), source
    return set(map(folder_of, paths)) - {None}


@pytest.mark.parametrize("folder", sorted(ALLOWED))
def test_a_folder_includes_what_its_list_names(folder):
    included = set()
    for source in sources_of(folder):
        own = folders_included_by(source) - {folder}
        assert own <= ALLOWED[folder], f"{source} includes {own - ALLOWED[folder]}"
        included |= own
    assert included == ALLOWED[folder], "the list names a folder that is not used"


def test_a_folder_includes_only_those_above_it():
    sources = list((ROOT / "src").rglob("*.[ch]pp"))
    assert sources
    for source in sources:
        own = LAYERS.index(source.relative_to(ROOT / "src").parts[0])
        for folder in re.findall(r'#include "(\w+)/', source.read_text()):
            assert folder == "hiwater" or LAYERS.index(folder) <= own, f"{source} includes {folder}"


def test_only_the_program_has_the_commands():
    assert ALLOWED["python"].isdisjoint(INTERFACES)
    assert "cli" not in ALLOWED["library"]
    assert ALLOWED["cli"].isdisjoint({"probe", "launch", "measure", "formats", "history"})


def test_what_runs_inside_the_target_includes_only_its_own():
    folders = ("inject/", "protocol/", "phases/")
    of_base = {"base/hash/mixing.hpp"} | {
        f"base/system/{name}.hpp" for name in ("loaded_library", "nanoseconds", "snapshot_request")
    }
    sources = [source for folder in folders for source in (SRC / folder).rglob("*.[ch]pp")]
    for source in [*sources, *(SRC / path for path in of_base)]:
        for path in re.findall(r'#include "(.*)"', source.read_text()):
            assert path.startswith(folders) or path in of_base, source


def code_of(source):
    """A comment may name a flag, since it helps the reader and no user of Python sees it."""
    return re.sub(r"(?m)(^| )//.*", "", source.read_text())


def test_no_flag_is_named_below_the_interfaces():
    of_harness = hiwater("--help", program=BUILD / "tests/harness_cases").out
    flags = set(re.findall(r"--[a-z-]+", of_harness)).union(*options_by_command().values())
    named = {
        (source.name, flag)
        for folder in ALLOWED.keys() - INTERFACES
        for source in sources_of(folder)
        for flag in flags.intersection(re.findall(r"--[a-z-]+", code_of(source)))
    }
    # Other programs' own flags, and a sentence that released records store.
    others = {"unread_forms.cpp", "benchmark_program.cpp"}
    named = {(file, flag) for file, flag in named if file not in others}
    of_git = {("repository.cpp", "--quiet"), ("revisions.cpp", "--verify")}
    assert named == of_git | {("figures.cpp", "--date")}


def test_public_headers_need_only_the_standard_library():
    headers = list((ROOT / "include/hiwater").glob("*.hpp"))
    assert headers
    for header in headers:
        for name in re.findall(r'#include [<"](.*)[>"]', header.read_text()):
            assert re.fullmatch(r"[a-z_]+|hiwater/\w+\.hpp", name), f"{header} includes {name}"
