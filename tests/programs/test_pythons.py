"""Each supported build of CPython, from conda-forge, under `hiwater why`."""

import subprocess

import pytest

from tests.support import hogs, thread_pool
from tests.support.program import MIB, ROOT
from tests.support.why import large, of_script, site_of

pytestmark = pytest.mark.parametrize(
    "build", ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
)


def python_of(build):
    return str(ROOT / ".venv/pythons" / build / "bin/python")


def test_the_layout_is_that_of_its_headers(build):
    script = ROOT / "scripts/print_python_layout.py"
    row = subprocess.check_output([python_of(build), script], text=True)
    assert row.count("=") > 15
    assert row in (ROOT / "src/inject/core/python_layouts.def").read_text()


FAR_APART = (
    "import threading\n"
    "def größe(kept):\n"
    '    kept.append(b"x" * (20 << 20))  # @near\n'
    + "\n" * 300
    + "    for size in (\n"
    + "        30 << 20,\n"
    + "    ):\n"
    + '        kept.append(b"x" * size)  # @far\n'
    + "kept = []\n"
    + "for _ in range(2):\n"
    + "    threading.Thread(target=größe, args=[kept]).start()\n"
)


def test_lines_and_names_are_right_in_every_thread(build):
    profile = of_script(FAR_APART, python=python_of(build), name="文.py")
    assert (profile.at("near"), profile.at("far")) == (large(40), large(60))
    (row, *_) = profile.rows_at("far")
    assert row["stack"][row["site"]]["function"] == "größe"
    assert "warnings" not in profile.result


def test_small_objects_go_to_the_line_that_made_them(build):
    profile = of_script(hogs.SMALL_OBJECTS_AMONG_TEMPORARIES, python=python_of(build))
    # Some 160 samples are kept, which gives a deviation of 13 MiB.
    assert profile.at("kept") == pytest.approx(168e6 / MIB, abs=55)
    assert profile.at("temporary") < 5


def test_cpu_time_has_its_line(build):
    code = "import time\nwhile time.process_time() < 1: sum(range(100_000))  # @busy\n"
    profile = of_script(code, python=python_of(build))
    assert profile.by_mark(profile.why["cpu"], "seconds")["busy"] > 0.7


def test_a_native_thread_pool_works_for_the_line_that_called_it(build):
    thread_pool.build()
    profile = of_script(thread_pool.SCRIPT, python=python_of(build))
    assert (profile.at("first"), profile.at("second")) == (large(30), large(60))
    assert profile.by_mark(profile.why["cpu"], "seconds")["spin"] > 0.3
    assert profile.rows_at("second")[0]["note"] == "on a native thread pool"
    assert sum(
        r["bytes"] for r in profile.why["host"] if site_of(r)[0] == "large.py"
    ) / MIB == large(40)
