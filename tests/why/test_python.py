"""Python programs under `hiwater why`."""

import sys
from pathlib import Path

import pytest

from tests.support import hogs
from tests.support.program import MIB
from tests.support.why import large, of_script, small


def test_untouched_zeros_cost_nothing():
    profile = of_script(hogs.UNTOUCHED)
    assert (profile.at("written"), profile.at("untouched")) == (large(200), large(0))
    assert "written = np.ones(200 << 17)" in profile.outcome.err.split("At the host peak")[1]


def test_spawned_workers_add_up():
    profile = of_script(hogs.SPAWNED)
    assert profile.at("held") == large(450)
    assert "in 3 processes" in profile.outcome.err


def test_forks_that_only_read_copy_their_parents_objects():
    """Each string takes 80 bytes, and its place in the list 8."""
    profile = of_script(hogs.FORKS_THAT_READ)
    assert profile.at("rows") == small(176e6 / MIB)
    assert profile.at("rows", "copied") == small(3 * 160e6 / MIB)
    assert "copied by 3 forks" in profile.outcome.err


def test_forks_that_touch_nothing_copy_nothing():
    before = 'held = b"x" * (200 << 20); zeros = bytearray(100 << 20)  # @held'
    profile = of_script(hogs.WORKERS.format(method="fork", before=before, work="pass"))
    assert (profile.at("held"), profile.at("held", "copied")) == (large(300), large(0))


def test_a_block_that_only_forks_still_have_keeps_its_line():
    profile = of_script("""
import os, signal, time
held = b"x" * (200 << 20)  # @held
children = [os.fork() or signal.pause() for _ in range(2)]
del held
more = b"x" * (100 << 20)  # @more
time.sleep(0.5)
for child in children:
    os.kill(child, 9)
""")
    assert (profile.at("held"), profile.at("more")) == (large(200), large(100))


def test_a_fragmented_heap():
    profile = of_script(hogs.FRAGMENTED)
    assert profile.at("large") == large(170)
    # Which of some 340 samples are freed is left to chance: a deviation of 9 MiB.
    assert (profile.at("blocks"), profile.of("freed")) == pytest.approx((164, 166), abs=45)


def test_millions_of_small_objects():
    profile = of_script(
        "floats = [n / 2 for n in range(2_600_000)]  # @floats\n"
        "pairs = [(x, x) for x in floats[:1_500_000]]  # @pairs\n"
    )
    assert (profile.at("floats"), profile.at("pairs")) == (small(100), small(114))


@pytest.mark.parametrize("allocator", ["pymalloc", "malloc"])
def test_small_objects_go_to_the_line_that_made_them(allocator):
    profile = of_script(hogs.SMALL_OBJECTS_AMONG_TEMPORARIES, env={"PYTHONMALLOC": allocator})
    # Some 160 samples are kept, which gives a deviation of 13 MiB.
    assert profile.at("kept") == pytest.approx(168e6 / MIB, abs=55)
    assert profile.at("temporary") < 5


def test_sampling_error_among_small_objects_is_not_called_freed():
    profile = of_script(hogs.SMALL_OBJECTS_AMONG_TEMPORARIES)
    assert profile.at("kept") == large(168e6 / MIB)
    assert profile.of("freed") < 8


def test_small_objects_that_reuse_the_memory_of_a_dropped_list_are_not_charged_to_it():
    profile = of_script(
        'dropped = ["%0104d" % n for n in range(600_000)]  # @dropped\n'
        "pins = dropped[::5000]; del dropped\n"
        'cache = ["%0104d" % n for n in range(1_000_000)]  # @cache\n'
    )
    assert profile.at("cache") == small(168e6 / MIB)
    assert profile.at("dropped") < 5


def test_the_debug_allocators_guard_bytes_belong_to_their_objects():
    """A float takes 24 bytes and 24 of guards, and its place in the list 8."""
    code = "floats = [n / 2 for n in range(2_000_000)]  # @floats"
    profile = of_script(code, env={"PYTHONMALLOC": "debug"})
    assert profile.at("floats") == small(112e6 / MIB)


def test_a_block_that_shrinks_to_a_small_object_is_counted_once():
    """Each read asks for 600 bytes and keeps 440, which `malloc` holds in a chunk of 496."""
    profile = of_script(
        "import os\nreader, writer = os.pipe()\n"
        "reads = [os.write(writer, bytes(440)) and os.read(reader, 600)  # @reads\n"
        "         for _ in range(200_000)]\n"
        "others = [bytes(4000) for _ in range(25_000)]  # @others\n"
    )
    assert (profile.at("reads"), profile.at("others")) == (small(96), small(97))


@pytest.mark.parametrize("stop", ["", "tracemalloc.stop()"])
def test_tracemalloc_still_works_and_small_objects_keep_a_line(stop):
    profile = of_script(
        "import tracemalloc; tracemalloc.start(); held = bytes(1 << 20)\n"
        f"print(tracemalloc.get_traced_memory()[0] >> 20); {stop}\n"
        'cache = ["%0400d" % n for n in range(200_000)]  # @cache\n'
    )
    assert profile.outcome.out == "1\n"
    assert profile.at("cache") > 0.85 * 200_000 * 464 / MIB


THROUGH_C = """
import functools, json, threading, zlib
def größe(_):
    kept.append(zlib.decompress(packed))  # @inner
def load():
    json.loads("{}", object_hook=größe)
kept, packed = [], zlib.compress(bytes(50 << 20))
thread = threading.Thread(target=load)
thread.start()
thread.join()
"""


def pythons():
    """This one, and any others that pyenv has."""
    found = {
        path.parts[-3].rpartition(".")[0]: path
        for path in Path.home().glob(".pyenv/versions/3.*/bin/python")
    }
    return {"own": sys.executable} | found


KNOWN = [name for name in pythons() if name in ("own", "3.10", "3.11", "3.12", "3.13", "3.14")]


@pytest.mark.parametrize("version", KNOWN)
def test_python_and_native_frames_are_in_their_true_order(version):
    profile = of_script(THROUGH_C, python=pythons()[version], name="größe 文.py")
    stack = profile.rows_at("inner")[0]["stack"]
    names = [frame["function"] if "module" not in frame else "C" for frame in stack]
    python = [name for name in names if name != "C"]
    assert python[:5] == ["größe", "raw_decode", "decode", "loads", "load"]
    assert python[-1] == "_bootstrap"
    if any("_json" in frame.get("module", "") for frame in stack):
        assert set(names[names.index("größe") + 1 : names.index("raw_decode")]) == {"C"}
    assert not any("libpython" in frame.get("module", "") for frame in stack)


@pytest.mark.skipif("3.9" not in pythons(), reason="needs an older Python, from pyenv")
def test_an_unknown_python_gives_native_frames_and_says_so():
    profile = of_script('held = b"x" * (50 << 20)', python=pythons()["3.9"])
    assert all("module" in frame for frame in profile.why["host"][0]["stack"])
    assert "a Python that hiwater does not know" in profile.outcome.err
    assert "starting and ending Python" not in profile.outcome.err


def test_code_that_comes_and_goes_keeps_its_own_name():
    code = "kept, cell = [], 'kept.append(b\"x\" * (8 << 20))'\n"
    code += "for n in range(8): exec(compile(cell, f'cell{n}', 'exec'))"
    files = [row["stack"][0]["file"] for row in of_script(code).why["host"][:8]]
    assert sorted(files) == [f"cell{n}" for n in range(8)]


TOO_MUCH = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
held = b"x" * (100 << 20)  # @held
try:
    more = b"x" * (2 << 30)  # @more
except {}:
    pass
"""


@pytest.mark.parametrize(
    ("caught", "outcome"), [("MemoryError", "survived"), ("KeyError", "failed")]
)
def test_a_memory_error_comes_with_the_request(caught, outcome):
    profile = of_script(TOO_MUCH.format(caught))
    failure = profile.why["out_of_memory"]
    assert (failure["outcome"], failure["bytes"] >> 20) == (outcome, 2048)
    assert profile.rows_at("more", [failure]) and profile.at("held") == large(100)


def test_the_program_has_its_own_descriptors_and_no_thread_of_ours():
    code = "import os; held = [bytes(9999) for _ in range(9999)]\n"
    code += "print(sorted(os.listdir('/proc/self/fd')), len(os.listdir('/proc/self/task')))"
    assert of_script(code).outcome.out == "['0', '1', '2', '3'] 1\n"


def test_a_program_that_scribbles_on_our_files_gets_a_report_all_the_same():
    code = """
import glob, os, random
held = b"x" * (50 << 20)
for path in glob.glob(os.path.dirname(os.environ["LD_PRELOAD"]) + "/[bs]*"):
    with open(path, "r+b", buffering=0) as file:
        file.write(random.Random(1).randbytes(os.path.getsize(path)))
os.kill(os.getpid(), 9)
"""
    assert of_script(code).outcome.status != 125
