import os
import time
from pathlib import Path

import pytest

from tests.support.program import ROOT, hiwater, run
from tests.support.tracing import workload
from tests.support.why import line_of, of_script, why

pytestmark = pytest.mark.real_time

TICK_SECONDS = time.clock_getres(6)  # CLOCK_MONOTONIC_COARSE


def of_workload(name, **options):
    source = ROOT / "tests/workloads/cpu_workload.cpp"
    profile = why(*workload("cpu_workload", name), source=source, **options)
    assert profile.outcome.status == 0, profile.outcome.err
    return profile


def seconds_under(profile, mark):
    """Of the stacks that pass through that line."""
    name, line = line_of(mark, profile.source)
    return sum(
        row["seconds"]
        for row in profile.why["cpu"]
        if any(f["line"] == line and f["file"].endswith(name) for f in row["stack"])
    )


def test_planted_shares_of_threads_and_forks():
    profile = of_workload("shares", flags=["--warmup=1"])
    found = [seconds_under(profile, m) for m in ("first", "second", "thread", "fork", "asleep")]
    assert found == pytest.approx([0.8, 0.4, 0.6, 0.2, 0], abs=0.05 * 2)
    assert sum(row["seconds"] for row in profile.why["cpu"]) == pytest.approx(
        profile.value("cpu_time")
    )
    assert "CPU time" in profile.outcome.err


def test_python_lines_and_time_in_the_kernel():
    code = """
import os, time
def until(seconds):
    end = time.thread_time() + seconds
    return iter(lambda: time.thread_time() < end, False)
for _ in until(0.9): sum(n * n for n in range(20_000))  # @python
for _ in until(0.6): os.urandom(1 << 20)  # @kernel
time.sleep(0.2)  # @asleep
"""
    profile = of_script(code)
    lines = profile.by_mark(profile.why["cpu"], "seconds")
    found = [lines.get(mark, 0) for mark in ("python", "kernel", "asleep")]
    assert found == pytest.approx([0.9, 0.6, 0], abs=0.05 * 1.5)


@pytest.mark.skipif(
    round(TICK_SECONDS, 4) not in (0.001, 0.004), reason="the kernel's ticks favour some fifths"
)
@pytest.mark.slow
def test_a_loop_that_keeps_step_with_the_samples():
    code = """
import time
def during(fifth):
    while time.thread_time_ns() // 4_000_000 % 5 == fifth: pass
while time.thread_time() < 4:
    during(0)  # @a
    during(1)  # @b
    during(2)  # @c
    during(3)  # @d
    during(4)  # @e
"""
    profile = of_script(code)
    assert [seconds_under(profile, mark) for mark in "abcde"] == pytest.approx([0.8] * 5, abs=0.5)


@pytest.mark.slow
def test_no_sleep_is_interrupted():
    assert sum(row["seconds"] for row in of_workload("sleeps").why["cpu"] if row["stack"]) > 0.4


def test_program_has_all_signals_and_timers_to_itself():
    assert seconds_under(of_workload("own-timers"), "timed") == pytest.approx(0.3, abs=0.05)


def test_threads_can_be_cancelled_and_sampling_goes_on():
    assert seconds_under(of_workload("cancels"), "later") == pytest.approx(0.3, abs=0.05)


def test_no_deadlock_in_the_loader_or_the_allocator():
    assert sum(row["seconds"] for row in of_workload("loads").why["cpu"] if row["stack"]) > 0.5


def test_no_signal_is_left_for_the_next_program():
    script = "for i in $(seq 300); do env env env true || exit; done"
    assert hiwater("why", "--", "sh", "-c", script).status == 0


def test_frames_that_come_and_go_are_survived():
    code = """
import time
def dive(depth): return depth and dive(depth - 1)
while time.process_time() < 1.5:
    dive(300), eval(compile("[n for n in map(abs, range(3))]", "made", "eval"))
"""
    assert of_script(code).outcome.status == 0


def test_time_of_a_program_that_is_not_entered_is_a_row():
    profile = why(*workload("why_static", "large-blocks"), source=__file__)
    assert [row["kind"] for row in profile.why["cpu"] if row["seconds"] > 1e-4] == ["not_sampled"]


def test_code_with_no_unwind_table_is_not_named_after_its_neighbour():
    Path("site-packages").mkdir()
    Path("neighbour.c").write_text("void neighbour(void) {}")
    Path("kernel.c").write_text("void kernel(void) { for (volatile int n = 0; n < 2e8;) ++n; }")
    run("cc", "-c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "kernel.c")
    run("cc", "-shared", "neighbour.c", "kernel.o", "-o", "site-packages/blas.so")
    profile = of_script("import ctypes\nctypes.CDLL('site-packages/blas.so').kernel()")
    innermost = {row["stack"][0]["function"] for row in profile.why["cpu"] if row["stack"]}
    assert "kernel" in innermost and "neighbour" not in innermost


FIBER = """
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
ucontext_t outer, fiber;
void work(void) {
  while (clock() < CLOCKS_PER_SEC / 3) for (volatile int n = 0; n < 100000;) ++n;  // @work
}
int main(void) {
  const int size = 16384;
  char* stack = (char*)mmap(0, 9 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 8 * size;
  mprotect(stack, size, PROT_READ | PROT_WRITE);
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size - 2048};
  fiber.uc_link = &outer;
  makecontext(&fiber, work, 0);
  return swapcontext(&outer, &fiber);
}
"""

SELF_PROFILING = """
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>
extern char __executable_start, etext;
volatile int ticks, elsewhere;
void on_tick(int signal, siginfo_t* details, void* context) {
  const char* pc = (char*)((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  ++ticks, elsewhere += pc < &__executable_start || pc >= &etext;
}
int main(void) {
  sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO}, 0);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);
  while (ticks < 100) continue;
  return elsewhere > 2;
}
"""


def of_c(code):
    Path("main.c").write_text(code)
    run("cc", "-g", "-D_GNU_SOURCE", "-Wl,-z,now", "main.c")
    profile = why("./a.out", source="main.c")
    assert profile.outcome.status == 0, profile.outcome.err
    return profile


def test_fiber_with_a_small_stack_is_sampled():
    assert seconds_under(of_c(FIBER), "work") > 0.25


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names a register")
def test_programs_own_profiler_finds_the_program():
    of_c(SELF_PROFILING)
