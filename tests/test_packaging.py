"""The library, as a project outside the checkout gets it."""

import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml

from tests.support.git import commit, git
from tests.support.program import BUILD, ROOT, hiwater, run, wait_until
from tests.support.recipes import assert_recipes_worked, follow_recipes
from tests.support.sources import copy_sources
from tests.support.terminal import Pty

pytestmark = pytest.mark.slow


def build_users_project(how_to_get_hiwater, *flags):
    Path("app").mkdir()
    shutil.copy(ROOT / "examples/cpu_bench.cpp", "app")
    shutil.copy(ROOT / "examples/scopes.cpp", "app")
    Path("app/CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(app CXX)
        {how_to_get_hiwater}
        add_executable(bench cpu_bench.cpp)
        target_link_libraries(bench hiwater::main)
        add_executable(scopes scopes.cpp)
        target_link_libraries(scopes hiwater::hiwater)""")
    run("cmake", "-Sapp", "-Bout", *flags)
    run("cmake", "--build", "out", "--target", "bench", "scopes")
    assert re.search(r"with 7\d MiB", run("out/scopes"))
    assert "sort_a_copy n=1000 " in run("out/bench", "--filter", "n=1000$", "--time", "50ms")


def test_find_package(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    build_users_project(
        "find_package(hiwater 1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    )
    assert hiwater("run", "true", program="prefix/bin/hiwater").status == 0


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


def assert_installed_at(prefix):
    outcome = hiwater("run", "--json=-", "true", program=prefix / "bin/hiwater")
    assert outcome.value("host_peak") > 0
    manual = run("man", "--warnings", "--local-file", prefix / "share/man/man1/hiwater.1")
    assert os.access(prefix / "share/doc/hiwater/examples/parallel_sorts.sh", os.X_OK)
    assert "hiwater versus" in manual
    assert "--threshold PERCENT" in manual


def test_deb_installs_and_runs(packages, tmp_path):
    (deb,) = packages.glob("*.deb")
    assert re.search("libfmt.*libsqlite3|libsqlite3.*libfmt", run("dpkg", "-f", deb))
    # Into a root of its own. All that --install would add is a call of ldconfig.
    Path("root/var/lib/dpkg").mkdir(parents=True)
    flags = ["--force-not-root", "--force-depends", "--force-bad-path", "--log=log"]
    run("dpkg", f"--root={tmp_path}/root", *flags, "--path-include=*", "--unpack", deb)
    assert_installed_at(tmp_path / "root/usr")


@pytest.mark.parametrize(
    ("line", "expected"),
    [("ver", "versus"), ("check --str", "--strict"), ("leaks check --set", "--settle")],
)
def test_completions(line, expected):
    share = BUILD / "share"
    in_bash = f"""source {share}/bash-completion/completions/hiwater; COMP_WORDS=(hiwater {line})
        COMP_CWORD={len(line.split())}; _hiwater; echo $COMPREPLY"""
    in_fish = f"source {share}/fish/vendor_completions.d/hiwater.fish; complete -C 'hiwater {line}'"
    assert run("bash", "-c", in_bash).strip() == expected
    assert run("env", "HOME=.", "fish", "--no-config", "-c", in_fish).split()[0] == expected
    with Pty(["zsh", "-f"]) as zsh:
        zsh.type(
            f"fpath=({share}/zsh/vendor-completions $fpath); autoload compinit; compinit -uD\n"
        )
        zsh.type("PS1=$((6*7))ready\n")
        wait_until(lambda: "42ready" in zsh.output)
        zsh.type(f"hiwater {line}\t")
        wait_until(lambda: expected in re.sub(".\b|\x1b\\[[0-9;]*.", "", zsh.output))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources with the recipes for developers followed, which spares those their own build."""
    folder = tmp_path_factory.mktemp("sources") / "repository"
    copy_sources(folder)
    follow_recipes(folder)
    with pytest.MonkeyPatch.context() as inside:
        inside.chdir(folder)
        commit()
        git("add", ".")
        commit()
    return folder


@pytest.fixture
def shared_objects(tmp_path, monkeypatch):
    """Two tests build all of hiwater. The second finds the first's objects in ccache, if the paths
    from where the compiler runs are the same. Make runs it inside hiwater's own build folder."""
    monkeypatch.setenv("CMAKE_GENERATOR", "Unix Makefiles")
    monkeypatch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
    monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))
    # Left alone, pip and CMake would differ in its name. Without optimising, clang is the quicker.
    monkeypatch.setenv("CXX", shutil.which("clang++") or "c++")
    monkeypatch.setenv("CXXFLAGS", "-DNDEBUG")  # An assert holds its file's full path.
    if shutil.which("ccache"):
        monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")


def test_fetch_content(repository, shared_objects):
    fetch = f"""include(FetchContent)
        FetchContent_Declare(hiwater GIT_REPOSITORY file://{repository} GIT_TAG main)
        FetchContent_MakeAvailable(hiwater)"""
    build_users_project(fetch)


def test_conda_recipe_has_the_version_of_the_program():
    recipe = yaml.safe_load((ROOT / "packaging/conda/recipe.yaml").read_text())
    assert hiwater("--version").out.split()[-1] == recipe["package"]["version"]


def test_library_exports_only_the_public_api():
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", BUILD / "lib/libhiwater.so")
    public = "AxisValue|Case|Error|LeakCheck|Phase|Scope|State|bench_main|devices"
    assert [s for s in symbols.splitlines() if not re.search(rf" hiwater::({public})\b", s)] == []


def test_no_search_path_has_the_current_folder(packages):
    run("dpkg-deb", "--extract", *packages.glob("*.deb"), ".")
    built = [BUILD / "bin/hiwater", BUILD / "lib/libhiwater.so", *BUILD.glob("python/*/_core*.so")]
    for file in [*built, "usr/bin/hiwater", *Path().glob("usr/**/libhiwater.so")]:
        for path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "--dynamic", file)):
            assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":")), file


@pytest.mark.parametrize(("example", "cases"), [("cpu_bench", 6), ("opencl_bench", 4)])
def test_example_runs(example, cases):
    outcome = hiwater("--time", "100ms", "--json", "-", program=BUILD / "examples" / example)
    assert [result["status"] for result in outcome.json["results"]] == ["ok"] * cases


def test_wheel_gives_the_module_the_command_the_tracers_and_the_plugin(repository, shared_objects):
    source = shutil.copytree(repository, "_deps/hiwater-src")
    # Debian 12's pip has no -C yet.
    settings = [
        "--config-settings=build-dir=../hiwater-build",
        "--config-settings=cmake.build-type=None",
    ]
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", *settings, source)
    shutil.rmtree("_deps")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-index", *Path().glob("hiwater-*.whl"))

    leaks = hiwater("leaks", BUILD / "tests/opencl_workload", "retain", program="venv/bin/hiwater")
    assert "FAILED: 2.00 MiB leaked" in leaks.err
    use = """if True:
        import hiwater, importlib.metadata as metadata
        assert hiwater.run(["true"]).host_peak and hiwater.benchmark(int).time
        assert "hiwater/lib/libfmt" in open("/proc/self/maps").read()
        assert metadata.entry_points(group="pytest11", name="hiwater")"""
    run("venv/bin/python", "-c", use)
    assert "distinct" in run("venv/bin/python", "venv/share/doc/hiwater/examples/frames.py", 9)
    assert_recipes_worked(partial(hiwater, program="venv/bin/hiwater"))
    written = "import hiwater; print(hiwater.load('own.json')[0].results[0].disk_written)"
    assert run("venv/bin/python", "-c", written) == "2048\n"
