"""The library, as a project outside the checkout gets it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.git import commit, git
from tests.support.program import BUILD, ROOT, hiwater
from tests.support.sources import copy_sources


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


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
    run("cmake", "-GNinja", "-Sapp", "-Bout", *flags)
    run("cmake", "--build", "out", "--target", "bench", "scopes")
    assert re.search(r"with 7\d MiB", run("out/scopes"))
    assert "sort_a_copy n=1000 " in run("out/bench", "--filter", "n=1000$", "--time", "50ms")


def test_find_package(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    build_users_project(
        "find_package(hiwater 1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"
    )
    assert hiwater("run", "true", program="prefix/bin/hiwater").status == 0


def test_fetch_content(tmp_path, monkeypatch):
    copy_sources(tmp_path / "repository")
    with monkeypatch.context() as inside:
        inside.chdir("repository")
        commit()
        git("add", ".")
        commit()
    fetch = f"""include(FetchContent)
        FetchContent_Declare(hiwater GIT_REPOSITORY file://{tmp_path}/repository GIT_TAG main)
        FetchContent_MakeAvailable(hiwater)"""
    build_users_project(fetch, "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0")


def test_library_exports_only_the_public_api():
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", BUILD / "lib/libhiwater.so")
    public = "AxisValue|Case|Error|LeakCheck|Scope|State|bench_main|devices"
    assert [s for s in symbols.splitlines() if not re.search(rf" hiwater::({public})\b", s)] == []


@pytest.mark.parametrize("example", ["cpu_bench", "opencl_bench"])
def test_example_runs(example):
    outcome = hiwater("--time", "100ms", "--json", "-", program=BUILD / "examples" / example)
    assert [result["status"] for result in outcome.json["results"]] == ["ok"] * 4


def test_wheel_gives_the_module_the_command_the_tracers_and_the_plugin(tmp_path):
    copy_sources(tmp_path / "source")
    unoptimised = "--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O0"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", unoptimised, "./source")
    shutil.rmtree("source")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--no-index", *Path().glob("hiwater-*.whl"))

    leaks = hiwater("leaks", BUILD / "tests/opencl_workload", "retain", program="venv/bin/hiwater")
    assert "FAILED: 2.00 MiB leaked" in leaks.err
    use = """if True:
        import hiwater, importlib.metadata as metadata
        assert hiwater.run(["true"]).host_peak and hiwater.benchmark(int).time
        assert "hiwater/lib/libsimdjson" in open("/proc/self/maps").read()
        assert metadata.entry_points(group="pytest11", name="hiwater")"""
    run("venv/bin/python", "-c", use)
