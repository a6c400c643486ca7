"""The injected libraries are guests. Each program prints 0 if nothing has disturbed it."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.program import hiwater, run
from tests.support.tracing import leaks, workload

SOURCES = Path(__file__).parent / "programs"
MODES = pytest.mark.parametrize("mode", ["why", "run --trace"])


def built(name, compiler="cc"):
    """With every symbol bound at once, since the loader's own lookup needs kibibytes of stack."""
    run(compiler, "-g", "-O1", "-w", "-pthread", "-Wl,-z,now", SOURCES / f"{name}.c", "-o", name)
    return f"./{name}"


def undisturbed(*command, mode="why", **options):
    """Returns the result."""
    outcome = hiwater(*mode.split(), "--quiet", "--json=r.json", "--", *command, **options)
    assert (outcome.status, outcome.out, outcome.err) == (0, "0\n", "")
    return json.loads(Path("r.json").read_text())["results"][0]


def sampled_share(result):
    rows = result["why"]["cpu"]
    sampled = sum(row["seconds"] for row in rows if row["kind"] == "running")
    return sampled / sum(row["seconds"] for row in rows)


@pytest.mark.parametrize(
    ("signal_stack", "work"), [(0, "compute"), (65536, "compute"), (65536, "cancel")]
)
def test_tiny_stack_is_sampled_and_its_neighbours_stay_whole(signal_stack, work):
    assert sampled_share(undisturbed(built("coroutine"), 512, signal_stack, work)) > 0.5


def test_thread_whose_own_signal_stack_is_too_small_is_not_sampled():
    result = undisturbed(built("coroutine"), 512, 2048, "compute")
    assert sampled_share(result) < 0.1
    assert "signal stack is too small" in result["warnings"][0]


@pytest.mark.parametrize("use", ["handler", "cancel"])
def test_programs_own_signal_stack_never_overflows(use):
    undisturbed(built("signal_stacks"), use)


def test_sampling_goes_on_after_a_signal_stack_was_disabled_for_a_while():
    assert sampled_share(undisturbed(built("signal_stacks"), "disabled")) > 0.5


def test_allocating_needs_little_stack():
    result = undisturbed(built("coroutine"), 2048, 0, "allocate")
    assert result["why"]["host"][0]["kind"] == "allocated"


@MODES
@pytest.mark.parametrize("call", ["prctl", "seccomp"])
def test_process_that_installs_a_seccomp_filter_lives(mode, call):
    result = undisturbed(built("sandbox"), call, mode=mode)
    assert ("seccomp filter" in str(result.get("warnings"))) == (mode == "why")


def test_program_that_inherits_a_seccomp_filter_lives_and_is_a_row():
    result = undisturbed(built("sandbox"), "prctl", built("coroutine"), 9999, 0, "compute")
    assert sampled_share(result) < 0.1


@pytest.mark.skipif(os.getuid() != 0, reason="only root can join groups")
def test_inherited_filter_is_seen_behind_a_long_list_of_groups():
    command = (built("sandbox"), "prctl", built("coroutine"), 9999, 0, "compute")
    undisturbed(*command, extra_groups=range(1_500_000_000, 1_500_000_400))


def test_filter_that_hiwater_itself_runs_under_is_tried_first():
    command = (built("coroutine"), 9999, 0, "compute")
    assert sampled_share(undisturbed(*command, before=[built("sandbox"), "prctl"])) < 0.1


def test_filter_that_kills_none_of_our_calls_leaves_profiling_on():
    command = (built("coroutine"), 9999, 0, "allocate")
    result = undisturbed(*command, before=workload("as_in_gvisor"))
    assert result["why"]["host"][0]["kind"] == "allocated"


def test_gpu_user_under_a_seccomp_filter_is_no_pass():
    script = f'"$1" clean && {built("sandbox")} prctl "$1" kinds'
    outcome = leaks("sh", "-c", script, "sh", *workload("hip_workload"))
    assert (outcome.status, "seccomp filter" in outcome.err) == (3, True)


@pytest.mark.parametrize("kind", ["clone", "reset"])
def test_children_that_start_as_a_browsers_do_live(kind):
    undisturbed(built("odd_children"), kind)


@pytest.mark.parametrize("limit", [40, 400])
def test_low_limit_on_queued_signals_is_left_to_the_program(limit):
    script = f"ulimit -i {limit}; {built('many_threads')} {limit + 20}"
    undisturbed("bash", "-c", script)


def test_lowest_descriptor_is_the_programs():
    undisturbed(built("lowest_descriptor"))


@MODES
def test_program_that_is_linked_to_musl_runs(mode):
    undisturbed(built("many_threads", "musl-gcc"), 1, mode=mode)


@MODES
def test_valgrind_finds_no_error_of_ours(mode):
    Path("clean.c").write_text('int main() { for (volatile int n = 9e6; n--;); puts("0"); }')
    run("cc", "-w", "clean.c")
    undisturbed("valgrind", "--quiet", "--error-exitcode=9", "./a.out", mode=mode)


def test_symbols_are_still_looked_up_from_their_caller():
    """The tracer stands in for `dlsym`, and RTLD_NEXT depends on who calls it."""
    Path("next.c").write_text(
        "#define _GNU_SOURCE\n#include <dlfcn.h>\n"
        'int getpid() { return ((int (*)())dlsym(RTLD_NEXT, "getpid"))() > 0 ? 0 : 1; }'
    )
    run("cc", "-shared", "-fPIC", "next.c", "-o", "next.so")
    inner = 'LD_PRELOAD="$LD_PRELOAD ./next.so" exec "$@"'
    command = ["sh", "-c", inner, "sh", sys.executable, "-c", "import os; print(os.getpid())"]
    undisturbed(*command, mode="run --trace")
