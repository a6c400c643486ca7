"""A replacement for asvdb.utils."""

from __future__ import annotations

import re
import subprocess

from hiwater import _core
from hiwater._devices import devices


def getCommandOutput(cmd: str) -> str:
    """Runs a shell command, which is this function's whole purpose."""
    done = subprocess.run(cmd, shell=True, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{cmd!r} failed with status {done.returncode}: {done.stderr.strip()}")
    return done.stdout.strip()


def getRepoInfo() -> tuple[str, str]:
    """The last remote's URL without credentials, or this checkout's path; and the branch."""
    remotes = getCommandOutput("git remote -v").splitlines()
    url = (
        remotes[-1].split("\t")[1].rpartition(" (")[0]
        if remotes
        else getCommandOutput("git rev-parse --show-toplevel")
    )
    return _core.without_credentials(url), getCommandOutput("git rev-parse --abbrev-ref HEAD")


def getCommitInfo() -> tuple[str, str]:
    """The hash, and the time in milliseconds."""
    seconds, commit = getCommandOutput("git rev-list --timestamp --max-count=1 HEAD --").split()
    return commit, f"{seconds}000"


def getCudaVer() -> str:
    """nvcc's release, or "unknown"."""
    try:
        text = subprocess.run(["nvcc", "--version"], capture_output=True, text=True).stdout
    except OSError:
        text = ""
    release = re.search(r"release ([\d.]+)", text)
    return release[1] if release else "unknown"


def getGPUModel() -> str:
    """The first GPU's name, or "unknown"."""
    return next((str(device.name) for device in devices()), "unknown")
