import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.git import commit
from tests.support.program import BUILD, MIB, ROOT, hiwater, measure, run
from tests.support.python import CUDA, with_watched_cuda
from tests.support.tracing import workload
from tests.support.why import large, phases_of

PACKAGE = {"PYTHONPATH": f"{BUILD / 'python'}:{ROOT}"}
PRELUDE = "import hiwater, os, subprocess, sys, time\nfrom tests.support.python import spike\n"


def of_workload(name, operation="why", flags=()):
    return hiwater(operation, "--json=-", *flags, "--", *workload("phase_workload", name))


def of_script(code, operation="run", flags=(), env=None):
    Path("script.py").write_text(PRELUDE + code)
    command = [sys.executable, "script.py"]
    return hiwater(operation, "--json=-", *flags, "--", *command, env=(env or {}) | PACKAGE)


def counts_in(outcome):
    return {path: phase.count for path, phase in phases_of(outcome.result).items()}


def growths_in(outcome):
    return {path: phase.host_growth for path, phase in phases_of(outcome.result).items()}


@pytest.mark.parametrize("interval", [[], ["--interval=1min"]], ids=["paced", "no samples"])
def test_plain_run_has_own_phases_with_spikes_below_an_earlier_one(interval):
    outcome = of_workload("own", "run", interval)
    assert counts_in(outcome) == {"load": 1, "step": 3, "step/backward": 3}
    assert growths_in(outcome) == {
        "load": large(200),
        "step": large(100),
        "step/backward": large(100),
    }
    phases = phases_of(outcome.result)
    assert phases["load"].host_peak - phases["step"].host_peak == large(70)
    assert outcome.value("host_peak") / MIB == pytest.approx(phases["load"].host_peak, abs=2)
    assert 0 < phases["step/backward"].time < phases["step"].time < outcome.value("time")
    assert "The host peak came in load." in outcome.err


def test_command_keeps_its_environment_and_descriptors():
    code = "with hiwater.phase('a'): print(sorted(os.environ), os.listdir('/proc/self/fd'))"
    outcome = of_script(code)
    alone = run(sys.executable, "script.py", env=os.environ | PACKAGE)
    assert (outcome.out.splitlines()[0], counts_in(outcome)) == (alone.strip(), {"a": 1})


def test_ranges_nest_with_own_phases():
    assert growths_in(of_workload("own"))["step/forward"] == large(50)


def test_nvtx_in_each_form():
    outcome = of_workload("nvtx")
    nothing = large(0)
    assert growths_in(outcome) == {
        "outer": nothing,
        "outer/größe": nothing,
        "call": nothing,
        "call/longer": large(40),
        "handed over": nothing,
    }
    assert "came outside these phases" in outcome.err


def test_roctx_is_followed_and_passed_on():
    outcome = of_workload("roctx")
    assert growths_in(outcome) == dict.fromkeys(["outer", "outer/inner", "outer/started"], large(0))


def test_pythons_nvtx():
    code = """import nvtx
@nvtx.annotate(domain="mine")
def work(): spike(60)
for step in range(200):
    with nvtx.annotate(f"step {step}", color="red", payload=step): step == 9 and work()
nvtx.end_range(nvtx.start_range("started"))"""
    outcome = of_script(code, "why")
    assert counts_in(outcome) == {"step": 200, "step/work": 1, "started": 1}
    assert growths_in(outcome)["step/work"] == large(60)


def test_a_number_is_folded_only_if_it_is_a_counter():
    code = """for step in range(300):
    with hiwater.phase(f"step {step}"):
        for layer in 1, 2:
            with hiwater.phase(f"layer {layer}"): pass
for epoch in range(2):
    for batch in range(10):
        with hiwater.phase(f"batch {batch}"): pass
for size in 1024, 512:
    with hiwater.phase(f"size {size}"): pass"""
    assert counts_in(of_script(code)) == {
        "step": 300,
        "step/layer 1": 300,
        "step/layer 2": 300,
        "batch": 20,
        "size 1024": 1,
        "size 512": 1,
    }


@pytest.mark.parametrize("requested", [[], ["NCCL"]])
def test_a_librarys_domain_has_phases_only_on_request(requested):
    code = """import nvtx
for domain in "NCCL", "CCCL", "mine":
    with nvtx.annotate(domain, domain=domain): pass"""
    outcome = of_script(code, "why", env={"HIWATER_NVTX_DOMAINS": ",".join(requested)})
    assert list(counts_in(outcome)) == [*requested, "mine"]


PAYLOAD = """#include <nvtx3/nvToolsExtPayload.h>
int main(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("app");
  nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII, event.message.ascii = "outer";
  nvtxDomainRangePushEx(domain, &event);
  nvtxPayloadData_t payload = {NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, 6, "inner"};
  nvtxRangePushPayload(domain, &payload, 1), nvtxDomainRangePop(domain);
  nvtxRangePushPayload(domain, &payload, 1), nvtxRangePopPayload(domain, 0, 0);
  nvtxDomainRangePop(domain);
  return nvtxDomainCreateA("TSL") != 0;  // With a handle, XLA would divert its annotations.
}
"""


def test_nvtx_ranges_with_payloads_nest_and_xla_gets_no_domain():
    Path("a.c").write_text(PAYLOAD)
    headers = next((ROOT / ".venv").glob("lib/*/site-packages/nvidia/cu13/include"))
    run("cc", f"-I{headers}", "a.c", "-ldl")
    outcome = hiwater("why", "--json=-", "./a.out")
    assert (counts_in(outcome), outcome.status) == ({"outer": 1, "outer/inner": 2}, 0)


def test_profilers_own_injection_stays():
    outcome = of_script(
        "import nvtx\nnvtx.push_range('a')", "why", env={"NVTX_INJECTION64_PATH": "x"}
    )
    assert not counts_in(outcome) and "NVTX_INJECTION64_PATH is set" in outcome.err


def test_a_million_ranges_are_counted_in_flat_memory():
    few, many = of_workload("few"), of_workload("million", flags=["--perfetto=trace.json"])
    assert counts_in(many) == {"flood": 1, "item": 1_000_000}
    assert many.value("host_peak") < few.value("host_peak") + 4 * MIB
    assert len(many.out) < 100_000
    assert "flood" in {
        event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]
    }


def test_what_is_too_deep_is_left_out_and_the_rest_stays_in_step():
    outcome = of_workload("deep")
    assert list(counts_in(outcome).values()) == [2] + 31 * [1]
    assert "some phases were left out" in outcome.err


def test_names_with_digits_fold_once_there_are_many():
    code = "for n in range({}):\n with hiwater.phase(f'layer{{n}}'): pass"
    assert counts_in(of_script(code.format(2))) == {"layer0": 1, "layer1": 1}
    assert counts_in(of_script(code.format(20_000))) == {"layer": 20_000}


def test_fork_has_phases_inside_its_parents_and_cannot_end_that():
    assert growths_in(of_workload("forks", "run")) == {
        "parent": large(100),
        "parent/child": large(60),
    }


def test_child_counts_for_the_phase_that_it_ran_in_and_not_for_the_next():
    code = """
hold = "import sys; held = b'x' * (200 << 20); print(flush=True); sys.stdin.read()"
with hiwater.phase("with"):
    child = subprocess.Popen([sys.executable, "-c", hold], stdin=-1, stdout=-1)
    child.stdout.readline(), time.sleep(0.3), child.communicate()
with hiwater.phase("after"): spike(20)"""
    phases = phases_of(of_script(code).result)
    assert phases["with"].host_peak - phases["after"].host_peak == large(183)
    assert phases["after"].host_growth == large(20)


def test_death_is_placed_with_its_last_growth():
    outcome = of_workload("killed", "run", ["--interval=1min"])
    assert outcome.result["phase_timeline"]["died"] == "train › backward"
    assert growths_in(outcome) == {
        "train": large(150),
        "train/forward": large(0),
        "train/backward": large(150),
    }
    assert "The process died in train › backward." in outcome.err


def test_request_that_failed_is_placed():
    code = "with hiwater.phase('a'), hiwater.phase('b'): bytes(1 << 60)"
    assert "PiB failed in a › b" in of_script(code, "why").err


def test_named_scopes_are_phases_and_neither_hides_a_spike_from_the_other():
    code = """
spike(300)
with hiwater.measure(): pass
with hiwater.measure("named") as m:
    with hiwater.phase("first"): spike(100)
    with hiwater.phase("second"): pass
assert m.host_growth > 95 << 20, m"""
    outcome = of_script(code, flags=["--interval=1min"])
    assert outcome.status == 0, outcome.err
    assert growths_in(outcome) == {
        "named": large(100),
        "named/first": large(100),
        "named/second": large(0),
    }
    assert outcome.value("host_peak") > 300 * MIB


def test_decorators_threads_and_tasks():
    code = """import asyncio, threading
@hiwater.phase
def numbers(): yield 1
@hiwater.phase("request")
async def serve():
    await asyncio.sleep(0.01)
    with hiwater.phase("reply"): await asyncio.sleep(0.01)
async def main(): await asyncio.gather(*(serve() for _ in range(100)))
with hiwater.phase("server"): asyncio.run(main())
next(half := numbers())
(thread := threading.Thread(target=list, args=[half])).start(), thread.join()
with hiwater.phase("last"): pass"""
    assert counts_in(of_script(code)) == {
        "server": 1,
        "server/request": 100,
        "server/request/reply": 100,
        "numbers": 1,
        "last": 1,
    }
    assert run(sys.executable, "script.py", env=os.environ | PACKAGE) == ""


def test_gpu_is_polled_at_each_boundary(tmp_path):
    code = """
with hiwater.phase("large"): block = take(800)
with hiwater.phase("free"): free(block)
with hiwater.phase("small"): take(100)"""
    outcome = of_script(CUDA + code, flags=["--interval=1min"], env=with_watched_cuda(tmp_path))
    figures = {name: (p.gpu_peak, p.gpu_growth) for name, p in phases_of(outcome.result).items()}
    assert figures == {"large": (800, 800), "free": (800, 0), "small": (100, 100)}
    assert outcome.result["phase_timeline"]["gpu_peak"] == "large"


def test_check_says_that_a_phase_grew_while_the_whole_did_not():
    code = """
with hiwater.phase("load"): spike(300)
with hiwater.phase("step"), hiwater.phase("backward"): spike(int(os.environ["SIZE"]))"""
    for size in ["100", "100", "100", "100", "150"]:
        commit()
        of_script(code, flags=["--save", "--name=train"], env={"SIZE": size})
    verdicts = hiwater("check", "--json=-").json["verdicts"]
    worse = {v["name"] for v in verdicts if v["verdict"] == "worse" and v["metric"] == "host_peak"}
    assert worse == {"train › step", "train › step › backward"}
    assert "train › load" in hiwater("export", "--csv=-").out


def test_names_stay_text():
    outcome = of_script("with hiwater.phase('\\x1b[2J\\udcff'+ 'é' * 99): pass")
    assert outcome.status == 0 and "\x1b" not in outcome.err
    assert measure("true").result.keys().isdisjoint({"phases", "phase_timeline"})


def test_perfetto_has_slices_that_nest_and_counters():
    of_workload("nvtx", "run", ["--trace", "--perfetto=trace.json"])
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    kinds = {event["name"]: event["ph"] for event in events}
    assert [kinds[name] for name in ("outer", "größe", "call", "longer", "host")] == [*"XXXeC"]
    assert max(event["args"]["bytes"] for event in events if event["ph"] == "C") > 80 * MIB


def test_deep_tasks_leave_a_history_that_can_be_read():
    commit()
    code = """import asyncio
@hiwater.phase("walk")
async def walk(depth): depth and await walk(depth - 1)
asyncio.run(walk(60))"""
    outcome = of_script(code, flags=["--save"])
    assert len(counts_in(outcome)) == 32 and "left out" in outcome.err
    assert hiwater("history").status == 0


def test_thread_can_be_cancelled_and_its_ranges_end_with_it():
    outcome = of_workload("cancelled")
    assert outcome.status == 0, outcome.err
    assert growths_in(outcome)["never popped"] == large(0)


def test_idle_thread_is_not_blamed_for_the_peak():
    code = """import threading
def beat():
    while True:
        with hiwater.phase("heartbeat"): time.sleep(0.01)
def wait():
    with hiwater.phase("prefetch"): time.sleep(60)
for work in (beat, wait): threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
with hiwater.phase("compute"): b"x" * (100 << 20), time.sleep(0.05)"""
    assert of_script(code).result["phase_timeline"]["host_peak"] == "compute"


def test_worker_that_is_ended_on_the_way_out_is_not_the_process():
    code = """import multiprocessing
ready = multiprocessing.Event()
def wait():
    with hiwater.phase("prefetch"): ready.set(), time.sleep(60)
multiprocessing.get_context("fork").Process(target=wait, daemon=True).start()
ready.wait(), sys.exit(1)"""
    assert "One of its processes ended in prefetch." in of_script(code).err


def test_name_cannot_pass_for_a_path():
    outcome = of_script("with hiwater.phase('a › b'): pass")
    assert counts_in(outcome) == {"a > b": 1}
