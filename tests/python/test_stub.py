from tests.support.program import ROOT
from tests.support.python import run_python


def test_stub_is_that_of_todays_binding():
    written = run_python((ROOT / "scripts/write_stub.py").read_text())
    assert (ROOT / "python/hiwater/_core.pyi").read_text() == written, "run `make stub`"
