"""Measuring must not change the peak that the program, GNU time or Slurm reads from the kernel."""

import sys
from pathlib import Path

import pytest

from tests.support.program import BUILD, HIWATER, run

SCRIPT = """
import hiwater, resource
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
b"x" * (300 << 20)
before = peak()
with hiwater.{}:
    b"x" * (40 << 20)
    assert peak() >= before
assert peak() >= before
"""


@pytest.mark.parametrize("block", ["measure()", "phase('small')", "why()"])
@pytest.mark.parametrize("outer", [[], [HIWATER, "run", "--quiet", "--"]], ids=["alone", "in run"])
def test_kernels_peak_is_never_reset(monkeypatch, outer, block):
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"))
    run(*outer, "/usr/bin/time", "-f%M", "-opeak", sys.executable, "-c", SCRIPT.format(block))
    assert int(Path("peak").read_text()) > 300 << 10
