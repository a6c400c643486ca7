"""The history beside other users of the same file, in this process and in others."""

import fcntl
import sqlite3
import subprocess
import sys
from contextlib import closing

import hiwater as package
from tests.support.histories import keep, records_from
from tests.support.program import BUILD

HISTORY = ".hiwater/history.db"
TRY_TO_LOCK = (
    f"import fcntl; fcntl.lockf(open('{HISTORY}', 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB, 1)"
)


def is_locked():
    return subprocess.run([sys.executable, "-c", TRY_TO_LOCK], capture_output=True).returncode != 0


def test_reading_the_history_drops_no_lock_of_this_process():
    """A second copy of SQLite holds locks of this kind, which closing any descriptor would drop."""
    keep(records_from({"a": [1, 2]}))
    with open(HISTORY, "r+") as file:
        assert not is_locked()
        fcntl.lockf(file, fcntl.LOCK_EX, 1)
        assert len(package.history()) == 2
        package.report().write("page.html")
        assert is_locked()


def test_history_waits_for_a_writer_of_the_usual_kind():
    keep(records_from({"a": [1, 2]}))
    with closing(sqlite3.connect(HISTORY, isolation_level=None)) as database:
        database.execute("BEGIN EXCLUSIVE")
        database.execute("DELETE FROM hiwater_records WHERE position = 2")
        count = "import hiwater; print('ready', flush=True); print(len(hiwater.history()))"
        line = ["env", f"PYTHONPATH={BUILD}/python", sys.executable, "-c", count]
        with subprocess.Popen(line, stdout=subprocess.PIPE) as reader:
            assert reader.stdout.readline() == b"ready\n"
            database.execute("COMMIT")
            assert reader.stdout.read() == b"1\n"
