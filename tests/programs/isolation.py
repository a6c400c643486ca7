"""Runs a command as an ordinary user, in namespaces that hold no other host or process.

Chromium's sandbox and PostgreSQL refuse root. Chromium calls its maker's servers, and Open MPI
listens on every interface, so the only interface is a private loopback. When the command ends or
times out, the PID namespace ends whatever it left running.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.program import Outcome, run

NOBODY = 65534
UNSHARE = "unshare --map-root-user --mount --net --pid --fork --kill-child --mount-proc"

# sshd needs an account with a login shell. The last line keeps this shell from handing PID 1, which
# ignores most signals, to the command.
ENTER = """
set -e
ip link set lo up
mount -t tmpfs tmpfs /dev/shm
echo "tester:x:1000:1000::$HOME:/bin/sh" >passwd
mount --bind passwd /etc/passwd
unshare --map-user=1000 --map-group=1000 "$@"
exit
"""


@contextmanager
def home_with(files):
    """A fresh copy of that folder. It is not under `tmp_path`, which other users cannot enter."""
    with tempfile.TemporaryDirectory(prefix="hiwater-programs-") as home:
        shutil.copytree(files, home, symlinks=True, dirs_exist_ok=True)
        if os.getuid() == 0:
            run("chown", "-R", f"{NOBODY}:{NOBODY}", home)
        yield Path(home)


def run_isolated(command, home):
    account = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    done = subprocess.run(
        [*UNSHARE.split(), "sh", "-c", ENTER, "sh", *command],
        cwd=home,
        env={"PATH": "/usr/bin:/bin:/usr/sbin", "LANG": "C.UTF-8", "HOME": home, "TMPDIR": home},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=120,
        **account,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)
