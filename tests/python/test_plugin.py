import json
import os
import platform
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import hiwater
from tests.formats.test_asv_export import asv, graph
from tests.support.git import commit
from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, MIB, ROOT
from tests.support.python import CUDA, run_pytest, with_cuda
from tests.support.records import load_json

QUICK = ["--benchmark-max-time=0.001", "--benchmark-min-rounds=6"]


def test_unused_it_prints_nothing_writes_nothing_and_loads_nothing():
    code = "import sys\ndef test_it(): assert 'hiwater._core' not in sys.modules"
    done = run_pytest(code, "-q", "-pno:benchmark", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, "hiwater" in done.stdout, os.listdir()) == (0, False, ["test_it.py"])


def test_markers(tmp_path):
    code = """
        import pytest
        limit = pytest.mark.hiwater_limit
        @limit(host_growth="50MiB", gpu_growth="2GiB")
        def test_small(): take(1)
        @limit(host_growth="50MiB")
        def test_big(): b"x" * (80 * MIB)
        @limit(gpu_leaked="1g")
        def test_unknown(): pass
        @limit(memory="1g")
        def test_typo(): pass
        @pytest.mark.hiwater_no_leaks
        def test_clean(): free(take(8))
        @pytest.mark.hiwater_no_leaks(settle=0)
        def test_leak(): take(8)"""
    output = run_pytest(CUDA + textwrap.dedent(code), env=with_cuda(Nvidia(tmp_path))).stdout
    assert "4 failed, 2 passed" in output
    for words in (
        "is over its limit of 50.0 MiB",
        "could not tell",
        "takes METRIC=VALUE",
        "8.00 MiB leaked",
    ):
        assert words in output


def test_eight_tests_on_four_workers_give_one_report_and_one_record():
    code = """
        import pytest
        @pytest.mark.parametrize("n", range(8))
        def test_it(n): b"x" * (n * 20 << 20)"""
    output = run_pytest(code, "-n4", "--hiwater", "--hiwater-save").stdout
    assert re.findall(r"^test_it.py::test_it\[(\d)\] ", output, re.M) == list("76543210")
    (record,) = hiwater.history()
    assert len(record.results) == 8


SESSION = CUDA + textwrap.dedent("""
    import pytest
    from hiwater.compat import setFixtureParamNames
    @pytest.fixture(params=[[8, "a"]])
    def shape(request):
        setFixtureParamNames(request, ["size", "kind", "spare"])
        return request.param
    class TestCsv:
        def test_read(self, gpubenchmark, shape):
            gpubenchmark.addMetric(len, "rows", "rows")
            gpubenchmark.group = "io"
            assert gpubenchmark.pedantic(lambda size: [take(size)] * 3, (shape[0],), rounds=6)
    def test_call(gpubenchmark): assert gpubenchmark(max, 1, 2) == 2
    def test_plain(benchmark): benchmark(int)
    """)


def test_session_reaches_the_table_the_json_and_the_real_asv(tmp_path):
    commit()
    flags = [
        "--benchmark-asv-output-dir=out",
        "--benchmark-json=b.json",
        "--benchmark-columns=mean,gpu_mem",
    ]
    flags += ["--benchmark-gpu-device=1", "--benchmark-gpu-max-rounds=2"]
    env = with_cuda(Nvidia(tmp_path, 2, {"1.name": "Second"}))
    done = run_pytest(SESSION, *QUICK, *flags, env=env, name="perf/test_io.py")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(
        r"test_read\[shape0\] +[\d.]+ .?s +[\d.]+ \w+( +8.00 MiB){2} +2\n", done.stdout
    )
    saved = load_json("b.json")["benchmarks"][0]
    assert (saved["group"], saved["stats"]["gpu_mem"], saved["options"]["gpu_max_rounds"]) == (
        "io",
        8 * MIB,
        2,
    )

    name = "perf.test_io.TestCsv.test_read"
    (record,) = hiwater.load("out")
    results = {result.name: result for result in record.results}
    assert (record.data["machine"]["name"], record.data["machine"]["gpus"]) == (
        platform.node(),
        ["Second"],
    )
    assert (results[f"{name}_time"].params, len(results[f"{name}_time"].samples())) == (
        {"size": "8", "kind": "a"},
        6,
    )
    assert [n for n in results if "plain" in n] == ["perf.test_io.test_plain_time"]
    asv("publish")
    assert graph(f"{name}_time") == [[saved["stats"]["mean"]]]
    assert (graph(f"{name}_gpumem"), graph(f"{name}_rows")) == ([[8 * MIB]], [[3]])


def test_given_metadata_needs_no_git_and_no_driver(tmp_path):
    given = {"commitHash": "abc", "commitTime": "1000", "gpuType": "X", "machineName": "ci"}
    flags = [
        "--benchmark-asv-output-dir=out",
        "--benchmark-gpu-disable",
        f"--benchmark-asv-metadata={json.dumps(given)}",
    ]
    code = "def test_it(gpubenchmark): gpubenchmark(int)"
    assert run_pytest(code, *QUICK, *flags, env=Nvidia(tmp_path).env).returncode == 0
    assert [result.name for result in hiwater.load("out/results/ci")[0].results] == [
        "test_it.test_it_time"
    ]
    assert not Path("nvml-state.sessions").exists()
    assert (
        "'colour' is not among" in run_pytest(code, '--benchmark-asv-metadata={"colour": 1}').stderr
    )


def test_memory_that_an_earlier_test_freed_is_not_a_later_ones_for_nothing():
    code = """
        import pytest
        pins = []
        @pytest.mark.parametrize("turn", range(3))
        @pytest.mark.hiwater_limit(host_growth="60MiB")
        def test_it(turn):
            blocks = [b"x" * 50_000 + bytes(i % 2) for i in range(2000)]
            pins.append(b"y" * 50_000 + bytes(turn + 1))"""
    assert "3 failed" in run_pytest(code).stdout


def test_saved_time_of_a_benchmark_is_that_of_one_call():
    code = "def test_it(gpubenchmark): gpubenchmark.pedantic(int, rounds=50)"
    run_pytest(code, "--hiwater-save", "--benchmark-json=theirs.json")
    median = json.loads(Path("theirs.json").read_text())["benchmarks"][0]["stats"]["median"]
    metrics = hiwater.history()[0].results[0].data["metrics"]
    assert (metrics["time"]["value"], "cpu_time" in metrics) == (median, False)


def test_suite_that_falls_back_without_rapids_keeps_our_fixture_under_benchmark_only():
    code = """
        import pytest, pytest_benchmark.plugin
        try:
            from rapids_pytest_benchmark import setFixtureParamNames
        except ImportError:
            gpubenchmark = pytest_benchmark.plugin.benchmark
        @pytest.fixture(params=[(2, 3)])
        def shape(request): setFixtureParamNames(request, ["shape"])
        def test_it(gpubenchmark, shape): assert gpubenchmark(function_to_benchmark=int) == 0
        def test_other(): assert False"""
    commit()
    metadata = json.dumps({"machineName": "m", "ram": "64", "gpuRam": "16"})
    flags = ["--benchmark-asv-output-dir=out", f"--benchmark-asv-metadata={metadata}"]
    done = run_pytest(code, "--benchmark-only", *flags, *QUICK)
    assert "1 passed, 1 skipped" in done.stdout and "benchmark: memory" in done.stdout
    assert load_json("out/results/benchmarks.json")["test_it.test_it_time"]["params"] == [
        ["(2, 3)"]
    ]
    assert {"ram": "64", "gpuRam": "16"}.items() <= load_json("out/results/m/machine.json").items()


def test_gpubenchmark_says_once_why_a_figure_is_unknown():
    code = """
        def test_one(gpubenchmark): gpubenchmark(int)
        def test_two(gpubenchmark): gpubenchmark(int)"""
    with hiwater.measure() as no_gpu:
        pass
    said = run_pytest(code, *QUICK).stdout
    assert re.findall("(?m)^unknown: (.*)", said) == [no_gpu.why("gpu_growth")]


def test_it_stays_out_of_pytest_6_and_passes_no_marker_there(tmp_path):
    code = """
        import pytest
        @pytest.mark.hiwater_limit(host_growth="10MiB")
        def test_big(): assert b"x" * (50 << 20)
        @pytest.mark.hiwater_limit(nonsense=1)
        def test_odd(): pass
        def test_plain(): pass
        def test_failing(): assert 0"""
    Path("test_it.py").write_text(textwrap.dedent(code))
    command = [sys.executable, "-m", "pytest", "-phiwater._pytest.plugin", "--assert=plain", "-s"]
    env = {
        "PYTHONPATH": f"{ROOT}/.venv/old-pytest:{BUILD}/python",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert "pluggy-1.0.0" in done.stdout, done.stderr
    assert re.search("1 failed, 1 passed.* 2 errors", done.stdout)
    assert "markers need pytest 7" in done.stdout
