import os

import pytest


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch, tmp_path):
    """No test depends on the developer's shell or checkout."""
    for name in list(os.environ):
        if name.endswith("_VISIBLE_DEVICES") or name in (
            "NO_COLOR",
            "CUDA_DEVICE_ORDER",
            "GPU_DEVICE_ORDINAL",
            "HIWATER_DB",
            "HIWATER_MACHINE",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.chdir(tmp_path)
