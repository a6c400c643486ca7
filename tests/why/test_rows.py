"""How rows are named, split into parts and grouped."""

import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support.program import BUILD, MIB, hiwater, run
from tests.support.why import large, of_script, site_of, small, why

pytestmark = pytest.mark.real_time

PACKAGE = {"PYTHONPATH": str(BUILD / "python")}


def install(package, **modules):
    """Returns the environment in which Python finds the package, as if pip had installed it."""
    folder = Path("site-packages", package)
    folder.mkdir(parents=True)
    for name, code in {"__init__": "", **modules}.items():
        (folder / f"{name}.py").write_text(code)
    return {"PYTHONPATH": str(folder.parent.absolute())}


def parts_at(profile, mark):
    parts = Counter()
    for row in profile.rows_at(mark):
        parts[row.get("part")] += row["bytes"] / MIB
    return {part: size for part, size in parts.items() if size > 2}


TRAINER = """
from fitting import work
class Trainer:
    def train(self): return self._loop()
    def _loop(self): return self.step(), work.Optimizer().step()
    def step(self): return work.Model()()
"""
WORK = """
class Model:
    def __call__(self): return self.forward()
    def forward(self): return self.layer()
    def layer(self): return b"x" * (90 << 20)
class Optimizer:
    def step(self): return b"x" * (30 << 20)
"""
TRAINING = """from fitting.trainer import Trainer
kept = Trainer().train()  # @train
"""


def test_a_row_that_dominates_is_split_where_its_stacks_fork():
    profile = of_script(TRAINING, env=install("fitting", trainer=TRAINER, work=WORK))
    assert parts_at(profile, "train") == {"Model.forward": large(90), "Optimizer.step": large(30)}
    assert " MiB  Model.forward\n" in profile.outcome.err


@pytest.mark.parametrize(
    ("flags", "place"),
    [
        (["--own=fitting/work.py"], ("work.py", 5)),
        (["--own=/fitting/", "--not-own=work.py"], ("trainer.py", 6)),
    ],
)
def test_patterns_override_what_is_own_code(flags, place):
    env = install("fitting", trainer=TRAINER, work=WORK)
    assert site_of(of_script(TRAINING, env=env, flags=flags).why["host"][0]) == place


def test_the_package_that_the_command_launches_is_own_code():
    install("arrays", make="def ones(size): return b'x' * size")
    env = install("tool", __main__="from arrays.make import ones\nkept = ones(60 << 20)")
    profile = why(sys.executable, "-m", "tool", source="__main__.py", env=env)
    assert site_of(profile.why["host"][0]) == ("__main__.py", 2)


@pytest.mark.parametrize("name", ["<eval_with_key>.0", "cache/ab/" + "c5" * 26 + ".py"])
def test_generated_code_is_not_own_code(name):
    code = f"""exec(compile("def made(): return b'x' * (60 << 20)", "{name}", "exec"))
kept = made()  # @call
"""
    assert of_script(code).at("call") == large(60)


def test_a_pickled_function_gets_its_file_back():
    code = """import time
def work():
    return b"x" * (60 << 20)  # @work
held = b"x" * (2 << 20)
time.sleep(0.2)
work.__code__ = work.__code__.replace(co_filename="<dynamic-code>")
kept = work()
"""
    assert of_script(code).at("work") == large(60)


WRAPPER = """#include <stdlib.h>
#include <string.h>
__attribute__((noinline)) void* xmalloc(size_t size) { return memset(malloc(size), 1, size); }
void* volatile kept;
int main(void) {
  kept = xmalloc(60 << 20);  // @caller
}
"""


def test_a_wrapper_of_malloc_is_not_own_code():
    Path("a.c").write_text(WRAPPER)
    run("cc", "-g", "a.c")
    assert why("./a.out", source="a.c").at("caller") == large(60)


def test_imports_are_named_and_folded_into_one_row():
    env = install("heavy", api="def start(): import heavy.tables", tables="T = b'x' * (40 << 20)")
    profile = of_script("import heavy.api\nheavy.api.start()  # @lazy\n", env=env)
    assert parts_at(profile, "lazy") == {"importing heavy.tables": large(40)}
    folded = profile.outcome.err.partition("imports, libraries and static data\n")[2]
    assert "script.py:2  importing heavy.tables" in folded.splitlines()[0]


def test_many_large_blocks_are_counted():
    profile = of_script("kept = [b'x' * (2 << 20) for _ in range(40)]  # @many")
    assert profile.rows_at("many")[0]["blocks"] == 40
    assert "in 40 blocks" in profile.outcome.err


WORKERS = """import os, time
def parent(): return b"x" * (30 << 20)  # @parent
def child(): return b"x" * (60 << 20)  # @child
ready, tell = os.pipe()
if (pid := os.fork()) == 0:
    kept = child()
    os.write(tell, b"1"), time.sleep(1), os._exit(0)
os.read(ready, 1)
kept = parent()
print(os.getpid(), pid), os.wait()
"""


def test_a_table_for_each_process():
    profile = of_script(WORKERS, flags=["--by-process"])
    rows = profile.why["host_by_process"]
    for mark, pid in zip(["parent", "child"], profile.outcome.out.split(), strict=True):
        assert {row["label"].split()[-1] for row in profile.rows_at(mark, rows)} == {pid}
        assert f" {pid}, " in profile.outcome.err
    assert profile.mebibytes(rows)["child"] == large(60)


def test_a_job_has_one_profile_with_the_spread_over_ranks():
    Path("rank.py").write_text("import os\nkept = b'x' * (int(os.environ['RANK']) + 1 << 24)")
    for rank in range(3):
        job = {"RANK": str(rank), "WORLD_SIZE": "3"}
        hiwater("why", "--job=job", "--", sys.executable, "rank.py", env=job)
    row = hiwater("show", "--json=-", "job").result["why"]["host"][0]
    assert [size / MIB for size in row["by_rank"]] == pytest.approx([16, 32, 48], abs=2)
    least, median, most = (f"{size / MIB:.1f} MiB" for size in row["by_rank"])
    assert f"least {least}, median {median}, most {most} in rank 2" in hiwater("show", "job").out


FREED = """import mmap, time
def forward(size={size}): return [b"a" * size for _ in range((100 << 20) // size)]  # @forward
activations = forward()
pin = [b"g" * 65536 for _ in range(20)]
time.sleep(0.3)
del activations
state = mmap.mmap(-1, 16 << 20)
for _ in range(16 << 8): state.write(b"s" * 4096)
time.sleep(0.3)
"""


@pytest.mark.parametrize("size", [2000, 65536])
def test_freed_pages_go_to_the_line_that_last_held_them(size):
    profile = of_script(FREED.format(size=size))
    assert (profile.at("forward"), profile.at("forward", "freed")) == (large(0), small(100))
    assert "MALLOC_ARENA_MAX" not in profile.outcome.err


ARENAS = """#include <cstdlib>
#include <cstring>
#include <mutex>
#include <latch>
#include <thread>
#include <vector>
std::mutex turn;
std::latch done(6);
void* volatile pin;
void request() {
  std::vector<void*> blocks(20000);
  for (void*& block : blocks) block = std::memset(std::malloc(1000), 1, 1000);
  pin = std::malloc(2000);
  for (void* block : blocks) std::free(block);
}
int main() {
  std::vector<std::jthread> pool;
  for (int n = 0; n < 6; ++n)
    pool.emplace_back([] { turn.lock(), request(), turn.unlock(), done.arrive_and_wait(); });
}
"""


def test_fewer_arenas_are_advised_only_where_they_would_help():
    Path("a.cpp").write_text(ARENAS)
    run("c++", "-g", "-std=c++20", "-pthread", "a.cpp")
    assert "MALLOC_ARENA_MAX=1" in why("./a.out", source="a.cpp").outcome.err
    advised = why("./a.out", source="a.cpp", env={"MALLOC_ARENA_MAX": "1"})
    assert "MALLOC_ARENA_MAX" not in advised.outcome.err


PAST_MALLOC = """#include <cstring>
#include <memory_resource>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int main() {
  const long size = 40 << 20, anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
  std::memset((void*)syscall(SYS_mmap, 0xc000000000L, size, 3, anonymous, -1, 0), 1, size);
  std::memset(sbrk(30 << 20), 1, 30 << 20);  // @sbrk
  std::pmr::monotonic_buffer_resource pool;
  std::memset(pool.allocate(20 << 20), 1, 20 << 20);  // @pool
  mmap(nullptr, 1L << 40, 3, anonymous | MAP_HUGETLB, -1, 0);
  usleep(200000);
}
"""


def test_live_memory_is_never_called_freed():
    Path("a.cpp").write_text(PAST_MALLOC)
    run("c++", "-g", "-std=c++20", "a.cpp")
    profile = why("./a.out", source="a.cpp")
    assert (profile.of("unattributed"), profile.at("sbrk")) == (large(40), large(30))
    assert profile.of("freed") < 2
    assert profile.rows_at("pool")[0]["note"] == "reserved by a memory pool here"
    assert "out_of_memory" not in profile.why  # Asking for huge pages is only a probe.


PHASES = """import hiwater, time
def spin():
    end = time.process_time() + 0.3
    while time.process_time() < end: sum(range(10000))  # @spin
with hiwater.phase("load"):
    data = b"x" * (40 << 20)  # @data
for step in range(3):
    with hiwater.phase(f"step {step}"):
        scratch = b"x" * (20 << 20)  # @scratch
        spin()
        del scratch
"""


def test_each_phase_has_its_own_lines():
    profile = of_script(PHASES, env=PACKAGE)

    def rows_in(table, phase):
        return [row for row in profile.why[table] if row["label"] == phase]

    assert profile.mebibytes(rows_in("host_by_phase", "load")) == {"data": large(40)}
    assert profile.mebibytes(rows_in("host_by_phase", "step"))["scratch"] == large(20)
    assert profile.by_mark(rows_in("cpu_by_phase", "step"), "seconds")["spin"] > 0.6
    assert not profile.rows_at("spin", rows_in("cpu_by_phase", "load"))
    assert "Allocated in each phase" in profile.outcome.err
