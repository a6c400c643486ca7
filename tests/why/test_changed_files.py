"""Programs and scripts that are rebuilt, deleted or edited before the report is made."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.program import run
from tests.support.python import run_python
from tests.support.why import large, why

pytestmark = pytest.mark.real_time

FIRST = """#include <stdlib.h>
#include <string.h>
int main(void) {
  void* volatile table = memset(malloc(60 << 20), 1, 60 << 20);  // @table
  return system(getenv("MEANWHILE"));
}
"""
SECOND = '#include <stdio.h>\n\n\nint main(void) { for (int i = 0; i < 9; i++) puts("no"); }\n'
UNTIL_KEPT = 'until ls -l /proc/$(cat pid)/fd | grep -q "$PWD/program$"; do sleep 0.01; done'
WITH_PID = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh"]


def profile_of_first(afterwards, *flags):
    """The first program runs until hiwater has opened it. Then the shell runs `afterwards`."""
    Path("first.c").write_text(FIRST)
    Path("second.c").write_text(SECOND)
    run("gcc", "-g", *flags, "first.c", "-o", "program")
    run("gcc", "-g", *flags, "second.c", "-o", "other")
    command = ["sh", "-c", f"./program; {afterwards}"]
    return why(*command, source="first.c", env={"MEANWHILE": UNTIL_KEPT}, before=WITH_PID)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("change", ["rm program", "mv other program"])
def test_a_program_that_is_replaced_keeps_its_lines(change, build_id):
    profile = profile_of_first(change, f"-Wl,--build-id={build_id}")
    assert profile.at("table") == large(60)
    assert profile.rows_at("table")[0]["source"].startswith("void* volatile table")
    assert "warnings" not in profile.result


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_program_that_is_overwritten_in_place_has_no_lines_and_a_warning(build_id):
    profile = profile_of_first("cat other >program", f"-Wl,--build-id={build_id}")
    assert not any(frame.get("line") for frame in profile.why["host"][0]["stack"])
    assert "program was rebuilt or deleted after it ran" in profile.outcome.err


def test_a_source_file_that_is_newer_than_its_program_is_not_quoted():
    profile = profile_of_first("cat second.c first.c >edited.c; mv edited.c first.c")
    row = profile.why["host"][0]
    assert row["stack"][row["site"]]["line"] == 4 and "source" not in row


TASK = 'data = b"x" * (70 << 20)\n'


def test_a_relative_path_is_that_of_the_process():
    Path("project").mkdir()
    Path("project/task.py").write_text(TASK)
    Path("task.py").write_text("print('this file never ran')\n")
    code = "import os, runpy; os.chdir('project'); runpy.run_path('task.py')"
    row = why(sys.executable, "-c", code, source="task.py").why["host"][0]
    assert row["stack"][row["site"]]["file"] == os.path.abspath("project/task.py")
    assert row["source"] == TASK.strip()


def test_a_script_that_is_edited_while_it_runs_is_quoted_as_it_ran():
    edit = "import time; time.sleep(1); open(__file__, 'w').write('import os')\n"
    Path("task.py").write_text(TASK + edit)
    assert why(sys.executable, "task.py", source="task.py").why["host"][0]["source"] == TASK.strip()


def test_a_reloaded_module_is_not_quoted_from_its_earlier_version():
    Path("task.py").write_text("def load():\n    return b'x' * (5 << 20)\nnever_loads = 1\n")
    Path("new.txt").write_text("def load():\n    pass\n    return b'x' * (70 << 20)\n")
    code = "import importlib, shutil, task, time; task.load(); time.sleep(0.2)\n"
    code += "shutil.copy('new.txt', 'task.py'); held = importlib.reload(task).load()"
    row = why(sys.executable, "-c", code, source="task.py").why["host"][0]
    assert row["stack"][row["site"]]["line"] == 3 and "source" not in row


def test_files_of_one_name_in_two_folders_are_told_apart():
    for folder, code in {"a": 'data = b"x" * (5 << 20)\n', "b": "import os\n" + TASK}.items():
        Path(folder).mkdir()
        Path(folder, "task.py").write_text(code)
    code = "import os, runpy\nfor f in 'a', '../b': os.chdir(f); runpy.run_path('task.py')"
    row = why(sys.executable, "-c", code, source="task.py").why["host"][0]
    assert row["stack"][row["site"]]["file"] == os.path.abspath("b/task.py")
    assert row["source"] == TASK.strip()


def test_a_module_that_was_edited_before_a_profiled_block_is_not_quoted():
    Path("task.py").write_text("def load():\n    return b'x' * (70 << 20)\n")
    code = """
        import hiwater, task, time
        time.sleep(0.1)  # File times are only as fine as the kernel's tick.
        open("task.py", "w").write("import os\\nnever_ran = 1\\n")
        with hiwater.why() as profile:
            held = task.load()
        print(profile.lines[0]["place"], profile.lines[0]["source"])
    """
    assert run_python(code) == "task.py:2 load\n"  # The function stands in for the text.
