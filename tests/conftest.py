import os
import re

import pytest

from tests.support.postgresql import Postgresql

NOT_OURS = (
    "NO_COLOR|HIWATER_(DB|MACHINE)|.*_VISIBLE_DEVICES|CUDA_DEVICE_ORDER|GPU_DEVICE_ORDINAL"
    "|RANK|(SLURM|OMPI_|PMI|TORCHELASTIC_|GITHUB_|CI_|PYTEST_XDIST_).*"
)


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch, tmp_path):
    """No test depends on the developer's shell or checkout."""
    for name in list(os.environ):
        if re.fullmatch(NOT_OURS, name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def postgresql():
    with Postgresql() as server:
        yield server
