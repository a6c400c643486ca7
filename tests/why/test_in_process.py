"""`hiwater.why`, in an interpreter that has no preload."""

import json
import re
import sys
from pathlib import Path

import pytest

import hiwater
from tests.support.program import BUILD, run
from tests.support.python import run_pytest, run_python
from tests.support.why import Profile, large, small


def explained(code):
    out = run_python(f"import hiwater, json\n{code}\nprint(json.dumps(w.data))")
    return Profile(json.loads(out.splitlines()[-1]), "script.py")


def test_a_block_has_its_own_lines_and_the_rest_is_earlier():
    profile = explained("""
before = b"x" * (80 << 20)
with hiwater.why() as w:
    len(b"x" * (40 << 20))  # Under 32 MiB, it would make glibc keep what the list outgrows.
    floats = [n / 2 for n in range(2_600_000)]  # @floats
    len(b"x" * (120 << 20))  # @spike
""")
    assert (profile.at("spike"), profile.at("floats")) == (large(120), small(100))
    assert 80 < profile.of("earlier") < 100


def test_a_second_block_and_a_library_that_is_loaded_in_it():
    profile = explained("""
with hiwater.why():
    first = b"x" * (40 << 20)  # @first
with hiwater.why() as w:
    import numpy, time; time.sleep(0.1)
    ones = numpy.ones(100 << 17)  # @ones
""")
    assert (profile.at("ones"), profile.at("first")) == (large(100), 0)


def test_a_peak_may_end_with_a_block_from_before():
    profile = explained("""
held = b"x" * (100 << 20)
with hiwater.why() as w:
    held = b"y" * (200 << 20)  # @again
""")
    assert profile.at("again") == pytest.approx(200, abs=3)


def test_libraries_that_fail_to_load_and_pointers_to_malloc():
    Path("broken.c").write_text("void absent(void); void (*needed)(void) = absent;")
    Path("pointer.c").write_text(
        "#include <stdlib.h>\n#include <string.h>\nvoid* (*allocate)(size_t) = malloc;\n"
        "void fill(void) { memset(allocate(60 << 20), 1, 60 << 20); }"
    )
    for name in ("broken", "pointer"):
        run("gcc", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so")
    profile = explained("""
import contextlib, ctypes
library = ctypes.CDLL("./pointer.so")
with hiwater.why() as w:
    for _ in range(5000):
        with contextlib.suppress(OSError):
            ctypes.CDLL("./broken.so")
    library.fill()  # @pointer
""")
    assert profile.at("pointer") == large(60)


def test_threads_and_forks_are_followed():
    profile = explained("""
import os, threading
def work():
    held = b"x" * (60 << 20)  # @thread
    if not (child := os.fork()):
        own = b"x" * (90 << 20)  # @fork
        os._exit(0)
    os.waitpid(child, 0)
with hiwater.why() as w:
    (thread := threading.Thread(target=work)).start()
    thread.join()
""")
    assert (profile.at("thread"), profile.at("fork")) == (large(60), large(90))


def test_a_block_that_fails_has_its_lines_and_lets_the_next_begin():
    profile = explained("""
try:
    with hiwater.why() as w:
        held = b"x" * (60 << 20)  # @held
        bytes(1 << 60)  # @request
except MemoryError:
    assert hiwater.why(lambda: None).status == "ok"
""")
    assert profile.at("held") == large(60) and profile.result["status"] == "failed"
    assert profile.rows_at("request", [profile.why["out_of_memory"]])


def test_a_function_and_its_table():
    out = run_python("""
        import hiwater
        def load():
            return b"<" * (70 << 20)
        w = hiwater.why(load)
        assert sum(line["bytes"] for line in w.lines) == w.host_peak
        print(w.name, w.lines[0]["place"], round(w.lines[0]["bytes"] / 1e7), w._repr_html_())
    """)
    assert out.startswith("load script.py:4 7 <pre>") and "return b&quot;&lt;&quot;" in out


def test_a_command():
    explanation = hiwater.why([sys.executable, "-c", "held = b'x' * (70 << 20)"], name="job")
    assert (explanation.name, explanation.lines[0]["place"]) == ("job", "<string>:1")
    with pytest.raises(TypeError, match="only a command takes runs"):
        hiwater.why(int, runs=2)


def test_one_profile_at_a_time_and_nothing_left_at_exit(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    code = """
        import hiwater, pytest
        with hiwater.why(), pytest.raises(hiwater.Error, match="already"), hiwater.why():
            pass
    """
    run_python(code, env={"TMPDIR": str(scratch)})
    assert list(scratch.iterdir()) == []


def test_a_test_that_breaks_its_limit_names_its_lines():
    code = """
        import pytest
        @pytest.mark.hiwater_limit(host_growth="50MiB")
        def test_hungry():
            assert b"x" * (90 << 20)
    """
    assert "--hiwater-why names the lines" in run_pytest(code).stdout
    assert re.search(r"MiB +test_it.py:5 +assert b", run_pytest(code, "--hiwater-why").stdout)


def test_the_attached_library_leaves_room_for_others_thread_local_variables():
    """The loader has about 1.6 KiB of such room for all libraries that are loaded late."""
    segments = run("readelf", "--wide", "--segments", BUILD / "lib/libhiwater_inject_host.so")
    (size,) = (int(line.split()[5], 16) for line in segments.splitlines() if " TLS " in line)
    assert size <= 192
