"""Files that look like one thing and are another."""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.program import MIB, hiwater
from tests.support.records import SAMPLES, record, results_in, show, value_of


def only(text, *flags):
    (result,) = results_in(show("-", *flags, input=text))
    return result


def rows(times, sizes, name="H200"):
    pairs = zip(times, sizes, strict=True)
    lines = (f"2026/01/31 14:05:{time:06.3f}, {name}, {size} MiB\n" for time, size in pairs)
    return "timestamp, name, memory.used [MiB]\n" + "".join(lines)


@pytest.mark.parametrize(
    ("text", "peak", "gpus", "is_sure"),
    [
        (rows([0.1, 0.104, 2.1, 2.103, 4.1, 4.1], [30, 20, 40, 35, 10, 10]), 75, 2, True),
        (rows([0.1, 1.1, 2.1, 3.1], [30, 20, 40, 35]), 40, 1, True),
        (rows([n / 50 for n in range(40)], range(40)), 39, 1, True),
        (rows([0.1, 0.104], [30, 20]), 30, 1, False),
        (rows([0, 0, 2, 2], [30, 20, 40, 35]), 75, 2, False),
        ("name, memory.used\nA6000, 30\nT4, 10\nA6000, 40\nT4, 12\n", 52, 2, True),
        ("memory.used\n30\n10\nmemory.used\n40\n12\n", 52, 2, False),
        ("count, memory.used\n2, 30\n2, 10\n", 40, 2, True),
        ("memory.used\n30\n10\n40\n", 40, 1, False),
        ("gpu_id,memory.used\n0, 100\n1, 200\n", 300, 2, True),
    ],
)
def test_gpus_are_told_apart_without_an_index(text, peak, gpus, is_sure):
    result = only(text)
    assert (value_of(result, "gpu_peak"), len(result["devices"])) == (peak * MIB, gpus)
    assert ("add index to --query-gpu" in str(result.get("warnings"))) != is_sure


@pytest.mark.parametrize("header", ["gpu_index,mem_used_mb", "memory.used,index"])
def test_columns_beat_any_header(header):
    log = f"{header}\n0, 100\n1, 200\n"
    assert value_of(only(log, "--columns=index,memory.used"), "gpu_peak") == 300 * MIB


def test_header_of_a_scripts_own_asks_for_columns():
    assert "--columns" in hiwater("show", "-", input="gpu_index,mem_mb\n0, 100\n").err


USED = "VRAM Total Used Memory (B)"


@pytest.mark.parametrize(
    "text",
    [
        "index, memory.used\n0, 1\n1, 2\n0, 9\n1, [Unknown Error]\n",
        "index, memory.used\n0, 1\n1, 2\n0, 9\n1,\n",
        "index, memory.used\n0, 1\n1, 2\n0, 9\n0, 1\n",
        "# gpu sm fb\n0 1 1\n1 1 2\n0 1 9\n1 1 -\n",
        f"device,{USED}\ncard0,1\ncard1,2\ncard0,{9 * MIB}\ncard1,N/A\n",
        f"GPU[0] : {USED}: {9 * MIB}\nGPU[0] : {USED}: N/A\n",
        f'{{"card0": {{"{USED}": "{9 * MIB}"}}}}\n{{"card0": {{"{USED}": "N/A"}}}}\n',
        "gpu,used_vram\n0,9\n0,N/A\n",
        '[{"gpu": 0, "mem_usage": {"used_vram": 9}},{"gpu": 0, "mem_usage": "N/A"}]',
    ],
)
def test_gap_in_a_log_marks_its_peak(text):
    peak = only(text)["metrics"]["gpu_peak"]
    assert (peak["value"], "incomplete" in peak) == (9 * MIB, True)


@pytest.mark.parametrize(("vram", "peak"), [(512, 24_726), (65_536, 150)])
def test_gtt_counts_on_an_apu(vram, peak):
    sizes = {"VRAM Total Memory (B)": vram, USED: 150, "GTT Total Used Memory (B)": 24_576}
    result = only(json.dumps({"card0": {key: str(size * MIB) for key, size in sizes.items()}}))
    assert (value_of(result, "gpu_peak"), "warnings" in result) == (peak * MIB, peak == 150)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            ["f_mean,900,10,10,us", "f_median,80,90,90,us", "s_RMS,70,12,12,us"],
            {"f_mean": 10, "f_median": 90, "s_RMS": 12},
        ),
        (["_first,900,10,10,us"], {"_first": 10}),
        (["f,9,1,1,us", "f_mean,9,7,7,us"], {"f": 1, "f_mean": 7}),
        (["i,5,0,4,us", "i,5,0,4,us", "i_mean,2,0,4,us", "i_cv,2,-nan,3,us"], {"i": 0}),
        (["f_mean,3,5,5,us", "f_stddev,3,1,1,us", "f_max,3,6,6,us"], {"f": 5}),
    ],
)
def test_only_an_aggregate_is_taken_for_one(rows, expected):
    text = "\n".join(["name,iterations,real_time,cpu_time,time_unit", *rows, ""])
    found = {r["name"]: value_of(r, "time") * 1e6 for r in results_in(show("-", input=text))}
    assert found == pytest.approx(expected)


def test_counters_of_the_console_have_their_prefixes():
    first = results_in(show(SAMPLES / "gbench_console-repeated.txt"))[0]["metrics"]
    assert (first["bytes_per_second"]["value"], first["rows"]["value"]) == (2 << 30, 1500)
    assert first["rows"]["unit"] == "1/second"


def nvbench(figures):
    summaries = [
        {"tag": f"nv/{tag}", "data": [{"name": "value", "value": str(value)}]}
        for tag, value in figures.items()
    ]
    return json.dumps(
        {"devices": [], "benchmarks": [{"name": "b", "states": [{"summaries": summaries}]}]}
    )


def test_nvbenchs_clock_and_cpu_only_rate_are_read():
    for name, time, clock in (("old", 1, 1.95e9), ("new", 1.3, 1.5e9)):
        Path(name).write_text(
            nvbench({"cold/time/gpu/mean": time, "cold/sm_clock_rate/mean": clock})
        )
    (verdict,) = hiwater("compare", "old", "new", "--json=-").json["verdicts"]
    assert (verdict["verdict"], "clock" in verdict["reason"]) == ("unsure", True)
    assert value_of(only(nvbench({"cpu_only/bw/item_rate": 5e6})), "items_per_second") == 5e6


@pytest.mark.parametrize(
    ("text", "metric", "mebibytes"),
    [
        ("# gpu sm fb bar1\n0 5 3000 4\n0 5 2000 ^C 4\n", "gpu_peak", 3000),
        ("index, memory.used [MiB]\n0, 7 MiB\n^C0, 9 MiB\n0, 1^C\n", "gpu_peak", 9),
        ("MEM 12 1\nCHLD 0 90 1\nCHLD 1 90 1\nMEM 100 2\n", "host_peak", 192),
        ("FUNC f 20 1 170 2 0\nCMDLINE job\nMEM 21 3\n", "host_peak", 170),
    ],
)
def test_peak_of_an_odd_log(text, metric, mebibytes):
    assert value_of(only(text), metric) == mebibytes * MIB


def test_asv_date_in_seconds_is_not_in_1970():
    file = json.loads((SAMPLES / "asv-second.json").read_text()) | {"date": 1769868309}
    assert show("-", input=json.dumps(file))[0]["commit"]["time"] == "2026-01-31T14:05:09Z"


@pytest.mark.unsanitized
def test_result_with_40000_metrics_is_read_stored_and_compared():
    one = record()
    one["results"][0]["metrics"] = {f"m{n}": {"unit": "", "value": n + 1} for n in range(40_000)}
    Path("f").write_text(json.dumps(one))
    assert hiwater("import", "f").status == 0
    assert len(hiwater("compare", "f", "f", "--json=-").json["verdicts"]) == 40_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_long_log_is_read_in_blocks_to_the_same_end(encoding):
    lines = ["𝄞 " * 9] * 20_000 + ["index, memory.used [MiB]"]
    lines += [f"{n % 2}, {n % 1000} MiB" for n in range(100_000)]
    Path("log").write_bytes(gzip.compress("\r\n".join([*lines, ""]).encode(encoding), 1))
    peak = results_in(show("log"))[0]["metrics"]["gpu_peak"]
    assert (peak["value"], peak["statistics"]["count"]) == (1997 * MIB, 50_000)
    Path("log").write_text("\n".join([*lines, "0, lots", ""]), encoding)
    assert f"log:{len(lines) + 1}: memory.used" in hiwater("show", "log").err


def test_long_file_of_records_names_the_line_of_a_fault_and_stores_nothing():
    lines = [json.dumps(record(value=n)) for n in range(20_000)]
    Path("all").write_text("\n".join([*lines, json.dumps(record(value="soon"))]))
    assert "all:20001: results[0].metrics.time.value" in hiwater("import", "all").err
    Path("all").write_text("\n".join(lines + lines[:5]))
    assert "Imported 20000 records" in hiwater("import", "all").out


def test_gzip_that_is_cut_off_is_refused():
    Path("f").write_bytes(gzip.compress((SAMPLES / "dmon-dated.txt").read_bytes())[:-12])
    assert "ends too early" in hiwater("show", "f").err


def test_one_import_of_data_js_shows_an_old_regression():
    entries = [
        {
            "commit": {"id": f"{n:08x}", "timestamp": f"2026-01-{n + 1:02}T00:00:00Z"},
            "date": 1_767_225_600_000 + n * 86_400_000,
            "tool": "pytest",
            "benches": [{"name": "test_a", "value": 100 if n < 6 else 50, "unit": "iter/sec"}],
        }
        for n in range(12)
    ]
    data = {"lastUpdate": 1, "repoUrl": "", "entries": {"Benchmark": entries}}
    Path("data.js").write_text("window.BENCHMARK_DATA = " + json.dumps(data, indent=2))
    hiwater("import", "data.js")
    (change,) = hiwater("changes", "--json=-").json["changes"]
    assert (change["commit"], change["verdict"]) == ("00000006", "worse")


def test_amd_smi_monitor_gives_gigabytes_when_it_has_no_options():
    text = "gpu,xcp,power_usage,gfx,vram_used,vram_total\n0,0,650,99,150.5,192.0\n"
    assert value_of(only(text), "gpu_peak") == 150.5 * 1024 * MIB


@pytest.mark.parametrize("noise", [10, 20_000])
def test_banner_of_nvidia_smi_hides_nothing_below_it(noise):
    text = (SAMPLES / "nvidia_smi_table-loop.txt").read_text() + "epoch done, loss fine\n" * noise
    assert value_of(only(text + "index, memory.used [MiB]\n0, 21 MiB\n"), "gpu_peak") == 21 * MIB


def test_unit_of_go_in_data_js_ends_at_its_tab():
    bench = {"name": "BenchmarkA", "value": 5, "unit": "ns/op\t 634 B/op\t 24 allocs/op"}
    entries = {"Go": [{"commit": {"id": "abcd"}, "benches": [bench]}]}
    text = "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": entries})
    assert value_of(only(text), "time") == pytest.approx(5e-9)


def test_rule_above_catch2s_text_does_not_shift_its_titles():
    text = (SAMPLES / "catch2_console-wrapped.txt").read_text()
    assert show("-", input="===== all =====\n" + text) == show("-", input=text)


def test_cut_off_log_in_a_folder_is_passed_over_and_padding_is_no_damage():
    Path("a.gz").write_bytes(gzip.compress(json.dumps(record()).encode()) + bytes(500))
    Path("train.log.gz").write_bytes(gzip.compress(str(list(range(9999))).encode())[:500])
    outcome = hiwater("show", ".")
    assert (outcome.status, "passed over ./train.log.gz" in outcome.err) == (0, True)


def console(header, *rows):
    start = "BM_a    1.46 ns    0.635 ns   21752245"
    lines = [f"Benchmark  Time  CPU  Iterations{header}"]
    lines += [start.replace("BM_a", f"BM_{n}") + row for n, row in enumerate(rows)]
    results = results_in(show("-", input="\n".join(lines) + "\n"))
    return [
        {name: (metric["value"], metric["unit"]) for name, metric in list(r["metrics"].items())[2:]}
        for r in results
    ]


def test_tabular_counter_may_have_a_space_in_its_name():
    (counters,) = console(
        "        mem    per row      small", "         3M  635.100ps      1.23m P=1"
    )
    assert counters == {
        "mem": (3e6, ""),
        "per row": (pytest.approx(635.1e-12), "seconds"),
        "small": (pytest.approx(0.00123), ""),
    }


def test_tabular_counters_that_cannot_be_matched_are_refused():
    text = "Benchmark Time CPU Iterations cache misses per element\nBM_a 1 ns 1 ns 9 5\n"
    assert "do not match the header" in hiwater("show", "-", input=text).err


def test_named_counter_may_have_a_space_and_a_label_is_no_counter():
    assert console(" UserCounters...", " a=1 per row=2 P=1") == [{"a": (1, ""), "per row": (2, "")}]
    assert console("", " P=1", " P=2", " rows=3") == [{}, {}, {"rows": (3, "")}]


def test_rates_of_an_old_google_benchmark_are_read():
    (counters,) = console("", "   2GB/s   3k items/s")
    assert counters == {
        "bytes_per_second": (2 << 30, "bytes/second"),
        "items_per_second": (3072, "1/second"),
    }


def test_further_figures_on_a_line_of_go_are_read():
    bench = {"name": "BenchmarkA", "value": 5, "unit": "ns/op\t 634 B/op\t 24 allocs/op"}
    result = only(
        json.dumps(
            {"lastUpdate": 1, "entries": {"Go": [{"commit": {"id": "abcd"}, "benches": [bench]}]}}
        )
    )
    assert (value_of(result, "memory"), value_of(result, "allocs/op")) == (634, 24)


def test_memory_of_mig_instances_is_counted_once_for_each_gpu_instance():
    table = """
        |   0  NVIDIA H100        On  |   00000000:61:00.0 Off |                   On |
        | N/A   34C    P0  108W / 600W |                  N/A   |     N/A      Default |
        | MIG devices:                                                                |
        |  0    6   0   0  |   1786MiB / 24192MiB | 46      0 |  1   1    1    0    1 |
        |                  |      7MiB /  8317MiB |           |                       |
        |  0    6   1   1  |   1786MiB / 24192MiB | 46      0 |  1   1    1    0    1 |
        |  0    7   0   2  |    214MiB / 24192MiB | 46      0 |  1   1    1    0    1 |
    """
    peak = only(2 * table)["metrics"]["gpu_peak"]
    assert (peak["value"], "incomplete" in peak) == (2000 * MIB, False)


@pytest.mark.parametrize(
    ("first", "second", "between"),
    [
        ("std::unordered_map<std::string,std:", ":vector<int>>::emplace", ""),
        ("sorts a long list of std::pair<int,", "int>", " "),
        ("copies a long list by const Widget&", "twice", " "),
        ("reads the whole file of/", "many_small_parts", ""),
        ("sorts a list of many numbers,", "backwards", " "),
        ("sorts a list of many numbers -", "backwards", " "),
    ],
)
def test_wrapped_name_of_catch2_gains_no_space(first, second, between):
    text = (SAMPLES / "catch2_console-wrapped.txt").read_text()
    text = text.replace("a name so long that it is wrapped", first).replace("at 35", second)
    assert results_in(show("-", input=text))[0]["name"] == first + between + second


def test_amd_smi_monitor_gives_gigabytes_without_its_column_of_totals():
    assert value_of(only("gpu,gfx,vram_used\n0,99,150.5\n"), "gpu_peak") == 150.5 * 1024 * MIB
    assert value_of(only("gpu,gfx,vram_used\n0,99,150\n"), "gpu_peak") == 150 * MIB


@pytest.mark.parametrize("name", ["rocm_smi_table-concise.txt", "nvidia_smi-two-gpus.csv"])
def test_colour_codes_make_no_difference(name):
    lines = (SAMPLES / name).read_text().splitlines()
    assert show("-", input="".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in lines)) == show(
        SAMPLES / name
    )


NAMED = {
    "b.json": '{"context": {}, "benchmarks": [{"name": "café", "real_time": 1}]}',
    "b.csv": "name,iterations,real_time,cpu_time,time_unit\ncafé,1,1,1,ns\n",
}


@pytest.mark.parametrize("name", NAMED)
def test_a_name_is_the_same_from_json_and_csv_or_the_bad_byte_is_named(name):
    Path(name).write_text(NAMED[name], "utf-8")
    assert results_in(show(name))[0]["name"] == "café"
    Path(name).write_text(NAMED[name], "latin-1")
    for path in name, ".":
        outcome = hiwater("show", path)
        assert (outcome.status, "byte 0xe9" in outcome.err, "UTF-8" in outcome.err) == (
            2,
            True,
            True,
        )


def test_other_text_in_a_folder_may_have_any_encoding():
    Path("b.json").write_text(NAMED["b.json"], "utf-8")
    Path("plot.py").write_text('café = data["results"]', "latin-1")
    outcome = hiwater("show", ".")
    assert (outcome.status, "passed over ./plot.py" in outcome.err) == (0, True)


@pytest.mark.parametrize("name", ["dmon-dated.txt", "gbench_console-repeated.txt"])
def test_unrelated_json_above_the_data_is_noise(name):
    assert show("-", input='{"level": "info"}\n' + (SAMPLES / name).read_text()) == show(
        SAMPLES / name
    )


@pytest.mark.parametrize("gpus", [1, 2])
def test_a_peak_between_two_lines_of_a_watch_log_counts(gpus):
    def line(seconds, peak):
        devices = [
            {"vendor": "nvidia", "index": index, "memory_used": MIB, "memory_peak": peak}
            for index in range(gpus)
        ]
        return json.dumps({"seconds": seconds, "devices": devices, "trees": []}) + "\n"

    peak = only(line(0, MIB) + line(1, 900 * MIB))["metrics"]["gpu_peak"]
    assert (peak["value"], "incomplete" in peak) == (900 * MIB, gpus > 1)


def test_the_logs_of_two_monitors_in_one_file_are_refused():
    logs = [SAMPLES / "rocm_smi_json-loop.json", SAMPLES / "watch-frames.json"]
    outcome = hiwater("show", "-", input="\n".join(log.read_text() for log in logs))
    assert (outcome.status, "the log of another monitor" in outcome.err) == (2, True)
