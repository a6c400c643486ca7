"""Each format and each oddity, on small files of our own."""

import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pyperf
import pytest

from tests.support.nvidia import Nvidia
from tests.support.program import BUILD, MIB, hiwater
from tests.support.records import SAMPLES, load_json, results_in, show, value_of

# For each file: a metric, and each result's name, status and value of it.
EXPECTED = {
    "hiwater-least.json": ("time", [("sort", "ok", 0.012)]),
    "gbench_json-current.json": (
        "time",
        [
            ("BM_a/8", "ok", 4e-6),
            ("BM_a/8", "ok", 0.07),
            ("BM_b", "ok", 6e-9),
            ("BM_c", "failed", None),
            ("BM_d", "skipped", None),
        ],
    ),
    "gbench_json-suffixes.json": ("time", [("BM_x", "ok", 2), ("BM_running_mean", "ok", 7)]),
    "gbench_csv-preamble.csv": (
        "time",
        [("BM_f<int, 2>/4", "failed", None), ("BM_f<int, 2>/8", "ok", 0.0025)],
    ),
    "hyperfine-first.json": ("time", [("work 1", "ok", 2), ("work 2", "failed", 4)]),
    "hyperfine-second.json": ("host_peak", [("work", "ok", 8192)]),
    "pytest_benchmark-summary.json": ("time", [("t.py::test_a[1]", "ok", 0.5)]),
    "nvbench-tags.json": ("gpu_time", [("copy", "ok", 0.002), ("copy", "skipped", None)]),
    "nvbench-objects.json": ("gpu_time", [("copy", "ok", 0.002)]),
    "nvbench-earliest.json": ("gpu_time", [("scan", "ok", 0.002)]),
    "asv-first.json": (
        "memory",
        [
            ("time_bare", "ok", None),
            ("time_failed", "failed", None),
            ("time_skipped", "skipped", None),
            ("mem_grid", "ok", 10),
            ("mem_grid", "ok", 20),
        ],
    ),
    "asv-second.json": (
        "host_peak",
        [("s.time_full", "ok", None), ("s.peakmem_short", "ok", 4096)],
    ),
    "mprof-two-runs.dat": ("host_peak", [("python job.py", "ok", 40 * MIB)]),
    "nvidia_smi-two-gpus.csv": ("gpu_peak", [("nvidia-smi", "ok", 900 * MIB)]),
    "dmon-dated.txt": ("gpu_peak", [("nvidia-smi dmon", "ok", 900 * MIB)]),
    "rocm_smi_text-report.txt": ("gpu_peak", [("rocm-smi", "ok", 1200)]),
    "rocm_smi_text-table.csv": ("gpu_peak", [("rocm-smi", "ok", 1200)]),
    "rocm_smi_json-loop.json": ("gpu_peak", [("rocm-smi", "ok", 1200)]),
    "rocm_smi_table-concise.txt": ("gpu_util_peak", [("rocm-smi", "ok", 97)]),
    "nvidia_smi_table-loop.txt": ("gpu_peak", [("nvidia-smi", "ok", 900 * MIB)]),
    "amd_smi_json-metric.json": ("gpu_peak", [("amd-smi", "ok", 900 * MIB)]),
    "amd_smi_csv-monitor.csv": ("gpu_peak", [("amd-smi", "ok", 900 * MIB)]),
    "watch-frames.json": ("gpu_peak", [("hiwater watch", "ok", 1200), ("train", "ok", 1000)]),
    "hyperfine_csv-parameters.csv": (
        "time",
        [("sort -t, 1", "ok", 0.5), ("sort -t, 2", "ok", 1.25)],
    ),
    "nanobench-batch.json": ("time", [("quick", "ok", 2e-8)]),
    "pyperf-suite.json": ("host_peak", [("load", "ok", 4096), ("size", "ok", 8192)]),
    "github_action_benchmark-data.js": (
        "time",
        [("Fib", "ok", 2.5e-7), ("Fib - B/op", "ok", None)],
    ),
    "catch2_xml-sections.xml": ("time", [("quick", "ok", 2.5e-6), ("throws", "failed", None)]),
    "catch2_console-wrapped.txt": (
        "time",
        [("a name so long that it is wrapped at 35", "ok", 2.5e-6), ("throws", "failed", None)],
    ),
    "gbench_console-repeated.txt": (
        "time",
        [("BM_f<int, 2>/8", "ok", 12e-9), ("BM_g", "failed", None)],
    ),
}


def results_of(name):
    return results_in(show(SAMPLES / name))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_sample(name):
    metric, expected = EXPECTED[name]
    found = [(r["name"], r["status"], value_of(r, metric)) for r in results_of(name)]
    assert found == [(n, status, value and pytest.approx(value)) for n, status, value in expected]
    assert hiwater("show", SAMPLES / name).status == 0


def test_gbench_keeps_samples_counters_twins_and_context():
    (record,) = show(SAMPLES / "gbench_json-current.json")
    first, twin, *_ = record["results"]
    assert first["metrics"]["time"]["samples"] == pytest.approx([3e-6, 5e-6])
    assert first["metrics"]["bytes_per_second"]["better"] == "higher"
    assert first["metrics"]["ratio"]["value"] is None
    assert twin["params"] == {"occurrence": "2"}
    assert (record["started"], record["machine"]["name"]) == ("2026-01-31T14:05:09Z", "node7")


def test_details_of_other_formats():
    assert results_of("nvbench-tags.json")[0]["params"] == {"device": "1", "T": "U8"}
    (record,) = show(SAMPLES / "pytest_benchmark-summary.json")
    assert list(record["results"][0]["metrics"]) == ["time", "gpu_allocated", "rows"]
    assert (record["commit"]["dirty"], record["environment"]) == (True, {"python": "3.12"})
    (log,) = results_of("nvidia_smi-two-gpus.csv")
    assert (value_of(log, "gpu_util"), value_of(log, "gpu_energy")) == (40, pytest.approx(150.5))


def semicolons(text):
    rows = [line.split(", ") for line in text.splitlines()]
    return "".join(";".join(c.replace(".50", ",50") for c in row) + "\n" for row in rows)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it_below_console_noise(name, encoding):
    text = "$ ./run {all}\nResults of Tuesday\n\n" + (SAMPLES / name).read_text().replace(
        "\n", "\n\n"
    )
    Path("file").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert show("file") == show(SAMPLES / name)


@pytest.mark.parametrize("name", EXPECTED)
def test_compressed_in_two_members(name):
    text = (SAMPLES / name).read_bytes()
    Path("file").write_bytes(gzip.compress(text[:50]) + gzip.compress(text[50:]))
    assert show("file") == show(SAMPLES / name)


@pytest.mark.parametrize("change", [semicolons, str.upper, lambda text: text.replace(", ", "\t")])
def test_log_as_a_spreadsheet_saves_it(change):
    Path("log").write_text(change((SAMPLES / "nvidia_smi-two-gpus.csv").read_text()))
    assert results_in(show("log")) == results_of("nvidia_smi-two-gpus.csv")


@pytest.mark.parametrize(
    ("text", "peak"),
    [
        ("index, memory.used [MiB]\n0, 10 MiB\n0, 500 MiB", 500),
        ("index, memory.used [MiB]\n0, 10 MiB\n0, 500 Mi", 10),
        ("index, memory.used [MiB]\n0, 10 MiB\n0, 500", 10),
        ("index, memory.used [MiB]\n0, 10 MiB\n0", 10),
        ("index, memory.used\n0, 10\n0, 500", 500),
        ("memory.used [MiB]\n10 MiB\nNVRM: Xid 79 on GPU 0\n30 MiB\n", 30),
    ],
)
def test_last_rows_and_messages_between_rows(text, peak):
    assert value_of(results_in(show("-", input=text))[0], "gpu_peak") == peak * MIB


def test_log_with_no_header_needs_its_columns():
    log = "0, 10\n1, 20\n"
    assert "--columns index,memory.used" in hiwater("show", "-", input=log).err
    (result,) = results_in(show("-", "--columns", "index,memory.used", "--name", "job", input=log))
    assert (result["name"], value_of(result, "gpu_peak")) == ("job", 30 * MIB)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "f: the file is empty"),
        ("Dear diary", "f: it holds no results in a known format"),
        ('{"context": {}, "benchmarks": [\n{"name": "a", "real', "f:2:20: the JSON ends too early"),
        (
            '{"results": [{"command": "ls", "times": [0.25, NaN]}]}',
            "f: results[0].times[1]: expected a time",
        ),
        ('{"hiwater": 2, "results": []}', "format 2, but this hiwater reads up to 1"),
        ('{"hiwater": 1, "results": ' + "[" * 5000 + "]" * 5000 + "}", "at most 100 levels"),
        ("index, memory.used [MiB]\n0, 1 MiB\n0, lots\n", "f:3: memory.used: cannot read 'lots'"),
        ("index, utilization.gpu, memory.used\n0, 1, 2\n0, 1\n0, 1, 2\n", "f:3: expected 3 fields"),
        ("index;memory.used\n0;1.000\n", "f:2: memory.used: cannot read '1.000'"),
        ("device,GPU use (%)\ncard0,1\nother,2\n", "f:3: expected a device such as card0"),
        ("year,sales\n2026,3\n", "f: it holds no results in a known format"),
        ("CMDLINE job\nMEM x 1\n", "f:2: expected MEM"),
        ('{"hiwater": 1, "results": []}\n{"hiwater": 1, "results": [{}]}', "f:2: results[0]"),
        ("<Catch2TestRun>\n<TestCase>", "f:2: the XML is broken"),
        ("gpu,used_vram\n0,lots\n", "f:2: used_vram: cannot read 'lots'"),
        (
            "Benchmark 1: ls\n  Time (mean ± \u03c3): 1 ms",
            "it reads what this writes: --export-json",
        ),
        ("=====NVSMI LOG=====\nTimestamp : now", "does not read nvidia-smi -q"),
        ("BZh91AY", "compressed by bzip2"),
    ],
)
def test_broken_file_is_named_and_nothing_is_stored(text, words):
    Path("f").write_text(text)
    outcome = hiwater("import", SAMPLES / "hiwater-least.json", "f", "--db", "h.db")
    assert outcome.status == 2
    assert words in outcome.err
    assert not Path("h.db").exists()


def test_endless_binary_input_is_refused_at_once():
    assert "holds no results" in hiwater("show", "/dev/zero").err


def test_folder_is_searched_and_other_files_are_counted():
    Path("in/deep").mkdir(parents=True)
    shutil.copy(SAMPLES / "dmon-dated.txt", "in/deep")
    shutil.copy("/bin/true", "in")
    Path("in/settings.json").write_text('{"tabs": 2,}')
    Path("in/notes.txt").write_text("3, 4\n")
    Path("in/README").write_text("We log:\nindex, memory.used\n")
    Path("in/loop").symlink_to(".")
    assert hiwater("import", "in").out.endswith("Passed over 4 other files.\n")
    Path("in/cut.json").write_text('{"context": {}, "benchmarks": [')
    assert hiwater("show", "in").status == 2


def run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


@pytest.mark.parametrize("layout", ["json", "csv", "console"])
def test_real_google_benchmark(layout):
    flags = ["--benchmark_min_time=0.01", "--benchmark_repetitions=3", "--benchmark_out=g"]
    flags += ["--benchmark_filter=steps|empty"]
    run(BUILD / "benchmarks/bodies_in_google", *flags, f"--benchmark_out_format={layout}")
    results = results_in(show("g"))
    assert [r["name"] for r in results] == ["steps/40", "steps/4000", "steps/800000", "empty"]
    assert {len(r["metrics"]["time"]["samples"]) for r in results} == {3}
    if layout == "json":
        medians = [b for b in load_json("g")["benchmarks"] if b["name"].endswith("_median")]
        assert [value_of(r, "time") for r in results] == pytest.approx(
            [b["real_time"] * 1e-9 for b in medians]
        )


def test_real_hyperfine():
    run("hyperfine", "-N", "--runs=3", "-L", "n", "1,2", "--export-json=h", "true {n}")
    found = [(r["params"], value_of(r, "time")) for r in results_in(show("h"))]
    assert found == [(r["parameters"], r["median"]) for r in load_json("h")["results"]]


def test_real_hyperfine_csv():
    run(
        "hyperfine",
        "-N",
        "--runs=3",
        "-L",
        "n",
        "1,2",
        "--export-json=h",
        "--export-csv=c",
        "true {n}",
    )
    found = [(r["params"], value_of(r, "time")) for r in results_in(show("c"))]
    assert found == [
        (r["parameters"], pytest.approx(r["median"])) for r in load_json("h")["results"]
    ]


def test_real_pyperf():
    flags = ["--processes=2", "--values=2", "--loops=9", "--warmups=1", "-o", "p.json.gz"]
    run(sys.executable, "-m", "pyperf", "timeit", *flags, "pass")
    (result,) = results_in(show("p.json.gz"))
    expected = pyperf.Benchmark.load("p.json.gz").median()
    assert (result["name"], value_of(result, "time")) == ("timeit", pytest.approx(expected))


@pytest.mark.unsanitized
@pytest.mark.slow
def test_real_catch2():
    Path("b.cpp").write_text("""
        #define CATCH_CONFIG_MAIN
        #define CATCH_CONFIG_FAST_COMPILE
        #define CATCH_CONFIG_DISABLE_MATCHERS
        #define CATCH_CONFIG_ENABLE_BENCHMARKING
        #include <catch2/catch.hpp>
        TEST_CASE("a <b>") { SECTION("c") {
          BENCHMARK("a name that is too long for the first of the columns") { return rand(); };
        } }""")
    run("g++", "b.cpp")
    for reporter in ("console", "xml"):
        run(
            "./a.out",
            "--benchmark-samples=5",
            "--benchmark-resamples=9",
            "--benchmark-warmup-time=1",
            "-r",
            reporter,
            "-o",
            "o",
        )
        (result,) = results_in(show("o"))
        assert result["name"] == "a name that is too long for the first of the columns"
        assert (result["params"], 0 < value_of(result, "time") < 1) == ({"test": "a <b> / c"}, True)


def test_real_pytest_benchmark():
    Path("test_it.py").write_text(
        "def test_sum(benchmark): benchmark.pedantic(sum, ([1],), rounds=5)"
    )
    run(sys.executable, "-m", "pytest", "--benchmark-json=p", "test_it.py")
    (result,) = results_in(show("p"))
    assert value_of(result, "time") == load_json("p")["benchmarks"][0]["stats"]["median"]


def test_real_mprof():
    run(Path(sys.executable).with_name("mprof"), "run", "-o", "m", "sleep", "0.3")
    sizes = [float(line.split()[1]) for line in Path("m").read_text().splitlines()[1:]]
    assert value_of(results_in(show("m"))[0], "host_peak") == round(max(sizes) * MIB)


def test_our_own_outputs_read_back(tmp_path):
    env = Nvidia(tmp_path, 2).env
    hiwater("watch", "--csv", "w", "--count", "2", "--interval", "10ms", env=env)
    hiwater("watch", "--json", "j", "--count", "2", "--interval", "10ms", env=env)
    assert [value_of(results_in(show(log))[0], "gpu_peak") for log in "wj"] == [20 * MIB] * 2
    hiwater("run", "--trace", "--json", "r", BUILD / "tests/opencl_workload", "plain", env=env)
    assert show("r") == [json.loads(Path("r").read_text())]


def test_large_gbench_file_reads_the_same_in_slices_and_names_a_late_fault():
    rows = [
        {"name": f"b{n // 7}", "run_name": f"b{n // 7}", "run_type": "iteration", "real_time": n}
        for n in range(2000)
    ]
    file = {"context": {"host_name": "h"}, "benchmarks": rows}
    Path("large").write_text(json.dumps(file, indent=2) + "\n")
    assert show("large") == show("-", input=json.dumps(file))
    rows[1900]["real_time"] = "soon"
    Path("large").write_text(json.dumps(file, indent=2) + "\n")
    outcome = hiwater("show", "large")
    assert "benchmarks[1900].real_time: expected a number" in outcome.err


def test_pytest_benchmark_date_that_cannot_be_read_is_warned_of():
    file = json.loads((SAMPLES / "pytest_benchmark-summary.json").read_text())
    (found,) = show("-", input=json.dumps(file | {"datetime": "last Tuesday"}))
    assert "give --date" in found["results"][0]["warnings"][0]
