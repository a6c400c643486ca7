import os

import pytest

from tests.support.postgresql import Postgresql


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch, tmp_path):
    """No test depends on the developer's shell or checkout."""
    for name in list(os.environ):
        of_a_launcher = name.startswith(("SLURM", "OMPI_", "PMI", "TORCHELASTIC_"))
        if (
            of_a_launcher
            or name.endswith("_VISIBLE_DEVICES")
            or name
            in (
                "RANK",
                "GITHUB_BASE_REF",
                "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
                "NO_COLOR",
                "CUDA_DEVICE_ORDER",
                "GPU_DEVICE_ORDINAL",
                "HIWATER_DB",
                "HIWATER_MACHINE",
            )
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def postgresql():
    with Postgresql() as server:
        yield server
