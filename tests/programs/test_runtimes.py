"""`hiwater why` names the right code under runtimes that generate or patch code."""

import os
from pathlib import Path

import pytest

from tests.support.program import ROOT, run
from tests.support.why import large, why

JAVASCRIPT = """\
function hot() { let sum = 0; for (let n = 0; n < 1e7; ++n) sum += n % 7; return sum }
console.log(process.pid);
for (let round = 0; round < 60; ++round) hot();
"""
JAVA = """public class Hot {
  static long hot() { long sum = 0; for (int n = 0; n < 1e7; ++n) sum += n % 7; return sum; }
  public static void main(String[] arguments) {
    System.out.println(ProcessHandle.current().pid());
    for (long round = 0, sum = 0; round < 150 && sum >= 0; ++round) sum += hot();
  }
}
"""


def hottest_function(profile):
    row = profile.why["cpu"][0]
    return row["stack"][row["site"]]["function"]


@pytest.mark.parametrize(
    ("program", "flags", "function"),
    [
        (["node", "hot.js"], "--perf-basic-prof --interpreted-frames-native-stack", "hot"),
        (
            ["java", "Hot"],
            "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer",
            "Hot.",
        ),
    ],
    ids=["node", "java"],
)
def test_the_advised_flags_give_generated_code_its_names(program, flags, function):
    Path("hot.js").write_text(JAVASCRIPT)
    Path("Hot.java").write_text(JAVA)
    run("javac", "Hot.java")
    assert flags in " ".join(why(*program, source="hot.js").outcome.err.split())
    profile = why(program[0], *flags.split(), program[1], source="hot.js")
    os.remove(f"/tmp/perf-{profile.outcome.out.strip()}.map")
    assert hottest_function(profile).startswith(function)
    assert "have no names" not in profile.outcome.err


GO = """package main

// int one(void) { return 1; }
import "C"
import ("io"; "runtime/pprof")

func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }  // @fib
func main() { pprof.StartCPUProfile(io.Discard); println(fib(41 + int(C.one()))) }
"""


def test_gos_own_profiler_does_not_take_the_samples():
    Path("a.go").write_text(GO)
    run(
        "go", "build", "-o", "a.out", "a.go", env=os.environ | {"GOCACHE": Path("cache").absolute()}
    )
    profile = why("./a.out", source="a.go")
    assert profile.by_mark(profile.why["cpu"], "seconds")["fib"] > 0.85 * profile.value("cpu_time")


MPI = """#include <mpi.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char** words) {
  MPI_Init(&count, &words);
  char* mapped = mmap(0, 160 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);  // @mapped
  memset(mapped, 1, 160 << 20);
  usleep(300000);
  MPI_Finalize();
}
"""


def test_mappings_are_followed_after_ucx_has_patched_mmap():
    home = ROOT / ".venv/mpi"
    Path("a.c").write_text(MPI)
    run("cc", "-g", f"-I{home}/include", "a.c", f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", "-lmpi")
    only_this_process = {"OMPI_MCA_btl": "self", "UCX_TLS": "self", "OMPI_MCA_pml_ucx_tls": "any"}
    profile = why("./a.out", source="a.c", env=only_this_process)
    assert profile.outcome.status == 0, profile.outcome.err
    assert profile.at("mapped") == large(160)
    assert "overwrote" not in profile.outcome.err
