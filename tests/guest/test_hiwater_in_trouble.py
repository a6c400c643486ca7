"""If hiwater is killed, stopped or short of something, the program goes on."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.program import HIWATER, hiwater, wait_until
from tests.support.why import why

# Counts the processes that slept as they ended a peak, which only a wait for hiwater makes them do.
COUNTS_WAITS = """
import os, pathlib, resource, subprocess, sys
pathlib.Path("started").touch()
pathlib.Path("go").read_text()
child = '''
import resource, sys
sleeps = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
b"x" * (60 << 20)
sys.exit(sleeps() > 50)'''
waits = sum(subprocess.run([sys.executable, "-c", child]).returncode for _ in range(4))
pathlib.Path("waits").write_text(str(waits))
"""


def folders_in(parent):
    return sorted(parent.glob("hiwater-*"))


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


@pytest.mark.parametrize(("number", "most"), [(signal.SIGKILL, 0), (signal.SIGSTOP, 1)])
def test_processes_do_not_each_wait_for_a_hiwater_that_does_not_answer(temporary, number, most):
    os.mkfifo("go")
    with subprocess.Popen(
        [HIWATER, "why", "--quiet", sys.executable, "-c", COUNTS_WAITS]
    ) as process:
        wait_until(Path("started").exists)
        process.send_signal(number)
        Path("go").write_text("")
        waits = wait_until(lambda: Path("waits").exists() and Path("waits").read_text())
        process.send_signal(signal.SIGCONT)
    assert int(waits) <= most


def test_folder_of_a_killed_hiwater_is_removed_once_its_command_has_ended(temporary):
    os.mkfifo("go")
    (temporary / "hiwater-result").mkdir()
    with subprocess.Popen([HIWATER, "why", "sh", "-c", "touch started; cat go"]) as process:
        wait_until(Path("started").exists)
        process.kill()
    hiwater("why", "true")
    assert len(folders_in(temporary)) == 2
    Path("go").write_text("")
    wait_until(lambda: hiwater("why", "true") and len(folders_in(temporary)) == 1)
    assert folders_in(temporary) == [temporary / "hiwater-result"]


@pytest.mark.parametrize("mode", ["why", "leaks", "run --trace"])
def test_descendant_that_lives_on_starts_programs_in_silence(temporary, mode):
    os.mkfifo("go")
    hiwater(*mode.split(), "sh", "-c", "(read word <go; /bin/echo late) >late.txt 2>&1 &")
    hiwater("why", "true")  # It looks for abandoned folders.
    Path("go").write_text("\n")
    assert wait_until(Path("late.txt").read_text) == "late\n"
    wait_until(lambda: hiwater("why", "true") and not folders_in(temporary))


def under_limit(limit):
    return ["bash", "-c", f'ulimit {limit}; exec "$@"', "bash"]


def test_low_stack_limit_is_the_commands_alone():
    outcome = hiwater(
        "why", "-o", "why.html", "bash", "-c", "ulimit -s", before=under_limit("-s 96")
    )
    assert (outcome.status, outcome.out) == (0, "96\n")


def test_low_file_size_limit_is_named():
    outcome = hiwater("why", "true", before=under_limit("-f 10"))
    assert (outcome.status, "ulimit -f" in outcome.err) == (2, True)


def test_chroot_is_named_as_the_cause_of_lost_blocks():
    code = "import os; os.chroot('.'); held = [bytes(1 << 20) for _ in range(1500)]"
    before = ["unshare", "--map-root-user"]
    profile = why(sys.executable, "-c", code, source=__file__, before=before)
    assert "as after a chroot" in profile.outcome.err
