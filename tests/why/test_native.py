"""C and C++ programs whose lines are known."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.support.program import MIB, run
from tests.support.tracing import place_of, workload
from tests.support.why import WORKLOAD, large, line_of, of_workload, small, why

pytestmark = pytest.mark.real_time


def test_large_blocks_are_charged_what_is_resident():
    profile = of_workload("large-blocks")
    sizes = {"malloc": 100, "calloc": 60, "new": 50, "aligned": 40, "realloc": 30}
    assert {mark: profile.at(mark) for mark in sizes} == {m: large(s) for m, s in sizes.items()}
    assert profile.at("posix_memalign") == large(20)
    (row,) = profile.rows_at("new")
    assert place_of(row["stack"][0]) == line_of("new", WORKLOAD)
    assert row["stack"][-1]["function"] == "main" and "standard_error" not in row
    assert row["source"].startswith("filled(new char[500 * mib]")


def test_mappings_are_followed_through_every_change():
    Path("data.bin").write_bytes(os.urandom(24 * MIB))
    profile = of_workload("mappings")
    sizes = {"cut": 60, "given": 40, "moved": 50, "reserved": 70}
    assert {mark: profile.at(mark) for mark in sizes} == {m: large(s) for m, s in sizes.items()}
    assert profile.at("shared", "shared") == large(30)
    assert profile.at("file", "files") + profile.at("file", "shared") == large(24)


def test_a_vast_mapping_is_counted_exactly():
    profile = of_workload("vast")
    assert (profile.at("vast"), profile.at("beside_it")) == (large(100), large(50))


def test_a_process_may_outlive_its_main_thread():
    profile = of_workload("main-thread-gone")
    assert profile.at("orphaned") == large(100) and "warnings" not in profile.result


def test_a_program_with_a_sanitizer_runs_and_is_not_entered():
    Path("a.c").write_text("#include <stdlib.h>\nint main() { free(malloc(1 << 20)); return 7; }")
    run("gcc", "-fsanitize=address", "a.c")
    profile = why("./a.out", source="a.c", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (profile.outcome.status, profile.of("allocated")) == (7, 0)


def test_what_no_line_owns_is_named():
    profile = of_workload("no-lines")
    assert (profile.of("static"), profile.of("stacks")) == (large(40), large(32))
    assert profile.of("freed") < 4


def test_a_spike_between_two_samples_has_its_line():
    profile = of_workload("spike", flags=["--interval=1h"])
    assert (profile.at("spike"), profile.at("base")) == (large(150), large(20))


def test_millions_of_small_objects():
    """A node of a list has two pointers, and malloc rounds it up with its header."""
    profile = of_workload("small-objects")
    assert profile.at("first") == pytest.approx(1e6 * 112 / MIB, rel=0.25)
    assert profile.at("first") + profile.at("second") == small(232e6 / MIB)
    assert all(row["standard_error"] > 0 for row in profile.rows_at("first"))
    assert " ± " in profile.outcome.err


def test_threads():
    profile = of_workload("threads")
    assert (profile.at("large"), profile.at("small")) == (large(120), small(100))


def test_holes_in_a_heap_are_kept_by_the_allocator():
    profile = of_workload("fragmented")
    assert profile.at("too_large_for_the_holes") == large(80)
    assert profile.at("pinning") + profile.of("freed") == large(192)
    assert 60 < profile.of("freed") < 130
    assert profile.why["growing"] == []


@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_another_allocator_may_be_preloaded(allocator):
    profile = of_workload("threads", env={"LD_PRELOAD": allocator})
    assert (profile.at("large"), profile.at("small")) == (large(120), small(100))
    assert "warnings" not in profile.result and "ERROR" not in profile.outcome.err


def test_an_allocator_that_hides_its_new_is_told_of():
    command = f'LD_PRELOAD="$LD_PRELOAD libjemalloc.so.2" {workload("why_workload")[0]} threads'
    assert "operator new" in why("sh", "-c", command, source=WORKLOAD).outcome.err


@pytest.mark.parametrize("interval", ["10ms", "1h"])
def test_a_killed_process_is_explained(interval):
    profile = of_workload("killed", flags=[f"--interval={interval}"])
    assert profile.outcome.status == 128 + signal.SIGKILL
    assert (profile.at("being_filled"), profile.at("before_the_kill")) == (large(200), large(50))
    assert "out_of_memory" not in profile.why


def test_bad_alloc_comes_with_the_request():
    profile = of_workload("bad-alloc")
    failure = profile.why["out_of_memory"]
    assert (failure["memory"], failure["outcome"], failure["bytes"]) == (
        "host",
        "failed",
        700 * MIB,
    )
    assert place_of(failure["stack"][0]) == line_of("refused", WORKLOAD)
    assert profile.rows_at("held", failure["held"])[0]["bytes"] / MIB == large(100)
    assert "A request for 700 MiB failed" in profile.outcome.err


def test_the_oom_killer_is_told_with_the_last_request():
    """The kernel's count of kills is a file of ours, in a mount namespace of the test's own."""
    Path("vmstat").write_text("oom_kill 3\n")
    script = 'mount --bind vmstat /proc/vmstat; exec "$@"'
    before = ["unshare", "--mount", "--map-root-user", "sh", "-ec", script, "sh"]
    command = f"echo oom_kill 4 >vmstat; exec {workload('why_workload')[0]} killed"
    profile = why("sh", "-c", command, source=WORKLOAD, before=before)
    failure = profile.why["out_of_memory"]
    assert (failure["outcome"], failure["bytes"]) == ("killed", 900 * MIB)
    assert profile.rows_at("being_filled", [failure])


def test_a_small_request_that_fails_is_seen_too():
    failure = (profile := of_workload("small-bad-alloc")).why["out_of_memory"]
    assert failure["bytes"] == 104 and profile.rows_at("endless", [failure])


def test_a_stack_that_is_cut_says_so_and_a_signal_cuts_none():
    profile = of_workload("odd-stacks")
    (deep,) = profile.rows_at("deep")
    assert deep["stack"][-1]["function"] == "(cut)"
    (handler,) = profile.rows_at("in_handler")
    places = [place_of(frame) for frame in handler["stack"] if frame["file"]]
    assert places.index(line_of("raised", WORKLOAD)) < places.index(line_of("called", WORKLOAD))
    assert handler["stack"][-1]["function"] == "main"


def test_a_line_with_thousands_of_stacks_is_still_one_line():
    profile = of_workload("many-stacks")
    assert profile.at("many_stacks") == small(512)
    assert profile.rows_at("many_stacks", profile.why["growing"])


def test_a_fork_that_grows_an_inherited_block_is_not_charged_for_it():
    assert of_workload("grown-in-forks").at("inherited") == large(100)


def test_forks_among_busy_threads_do_not_hang():
    assert of_workload("forks-among-threads", flags=["--timeout=100s"]).outcome.status == 0


def test_a_static_program_is_a_row():
    profile = why(*workload("why_static", "cache"), source=WORKLOAD)
    first = profile.why["host"][0]
    assert (first["kind"], first["label"], first["stack"]) == ("not_entered", "why_static", [])
    assert first["bytes"] / MIB == large(43)


def test_exec_and_a_shell_are_followed():
    program = workload("why_workload")[0]
    profile = why("sh", "-c", f"{program} no-lines; exec {program} spike", source=WORKLOAD)
    assert profile.at("spike") == large(150)


def test_a_limit_on_file_sizes_does_not_end_the_program():
    command = f"ulimit -f 1; {workload('why_workload')[0]} spike"
    profile = why("sh", "-c", command, source=WORKLOAD)
    assert profile.outcome.status == 0 and profile.of("allocated") < 4


ZEROS_AND_A_FORK = """#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(void) {
  volatile char* table = calloc(100, 1 << 20);  // @table
  memset((char*)table, 1, 40 << 20);
  for (int at = 0; at < 100 << 20; at += 4096) table[at];
  int until_exit[2];
  if (pipe(until_exit) || !fork()) _exit(close(until_exit[1]) + read(until_exit[0], until_exit, 1));
  memset(malloc(20 << 20), 1, 20 << 20);
}
"""
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


@pytest.mark.skipif(KERNEL < (6, 7), reason="older kernels do not tell the zero page from others")
def test_a_zeroed_table_is_charged_what_was_written_while_a_fork_lives():
    Path("a.c").write_text(ZEROS_AND_A_FORK)
    run("gcc", "-g", "a.c")
    assert why("./a.out", source="a.c").at("table") == large(40)


JUMPS_OUT_OF_HOOKS = """#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
static sigjmp_buf back;
static void on_alarm(int signal) { siglongjmp(back, 1); }
int main(void) {
  signal(SIGALRM, on_alarm);
  for (volatile int turn = 0; turn < 20; ++turn) {
    if (sigsetjmp(back, 1)) continue;
    ualarm(2000, 0);
    for (;;) munmap(mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
  }
  memset(malloc(100 << 20), 1, 100 << 20);  // @afterwards
}
"""


def test_a_jump_out_of_a_hook_does_not_end_the_profile_in_silence():
    """A jump that leaves the table of blocks half changed must end it, with a warning."""
    Path("a.c").write_text(JUMPS_OUT_OF_HOOKS)
    run("gcc", "-g", "a.c")
    profile = why("./a.out", source="a.c")
    was_told = "interrupted or suspended inside hiwater's library" in profile.outcome.err
    assert profile.at("afterwards") == large(0 if was_told else 100)


def test_an_ordinary_jump_is_safe_after_a_handler_has_left_a_hook_unseen():
    code = "#include <ucontext.h>\n" + JUMPS_OUT_OF_HOOKS.replace(
        "static sigjmp_buf back;", "static sigjmp_buf later; static ucontext_t back;"
    )
    code = code.replace("siglongjmp(back, 1)", "setcontext(&back)")
    code = code.replace(
        "if (sigsetjmp(back, 1)) continue;",
        "volatile int resumed = 0; getcontext(&back); if (resumed++) continue;",
    )
    code = code.replace("// @afterwards", "if (!sigsetjmp(later, 1)) siglongjmp(later, 1);")
    Path("a.c").write_text(code)
    run("gcc", "-g", "a.c")
    assert why("./a.out", source="a.c").outcome.status == 0


RUST = """
fn main() {
    let large = vec![1u8; 100 << 20]; // @large
    let names: Vec<String> = (0..100_000).map(|_| "x".repeat(1000)).collect(); // @names
    println!("{}", large.len() + names.len());
}
"""


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_rust():
    Path("hog.rs").write_text(RUST)
    run("rustc", "-g", "hog.rs")
    profile = why("./hog", source="hog.rs")
    assert (profile.at("large"), profile.at("names")) == (large(100), small(98))
    assert profile.outcome.out == f"{100 * MIB + 100_000}\n"


PATCHER = """#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
int main(void) {
  char* code = dlsym(RTLD_DEFAULT, "munmap");
  mprotect((void*)((uintptr_t)code & -4096), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
  memcpy(code, RETURN, 4);
}
"""


def test_a_hook_that_is_overwritten_is_reported():
    Path("a.c").write_text(PATCHER)
    instruction = {"x86_64": r"\x31\xc0\xc3\x90", "aarch64": r"\xc0\x03\x5f\xd6"}[
        os.uname().machine
    ]
    run("cc", f'-DRETURN="{instruction}"', "a.c", "-ldl")
    assert "a library overwrote hiwater's" in why("./a.out", source="a.c").outcome.err
