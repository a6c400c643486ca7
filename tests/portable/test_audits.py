import json
import re
import sys
import zipfile
from pathlib import Path

from tests.support.program import ROOT, run

INJECTED = ("inject", "inject_gpu", "inject_host", "new")
GLIBC = r"lib(c|m|dl|pthread)\.so\.\d|ld-linux.*"


def test_auditwheel_and_abi3audit_accept_the_wheel(release):
    assert f"-cp310-abi3-manylinux_2_28_{release.machine}" in release.wheel.name
    shown = run(sys.executable, "-m", "auditwheel", "show", release.wheel)
    assert int(re.search(r'tag:\s+"manylinux_2_(\d+)', shown)[1]) <= 28
    report = json.loads(run(sys.executable, "-m", "abi3audit", "--strict", "-R", release.wheel))
    (audited,) = report["specs"][str(release.wheel)]["wheel"]
    assert audited["result"]["is_abi3_baseline_compatible"]
    assert audited["result"]["non_abi3_symbols"] == []


def test_binaries_need_glibc_alone_and_search_no_folder(release):
    zipfile.ZipFile(release.wheel).extractall()
    run("tar", "-xf", release.tarball, "--strip-components=1")
    injected = [release.tools.parent / f"build/lib/libhiwater_{n}.so" for n in INJECTED]
    for file in ["hiwater/hiwater", "hiwater/_core.abi3.so", "bin/hiwater", *injected]:
        section = run("readelf", "--dynamic", file)
        needed = re.findall(r"NEEDED.*\[(.*)\]", section)
        assert needed and all(re.fullmatch(GLIBC, name) for name in needed), file
        assert "PATH" not in section, file
    assert "PATH" not in run("readelf", "--dynamic", "lib/libhiwater.so")


def test_nothing_that_is_linked_in_is_offered_to_the_process(release):
    zipfile.ZipFile(release.wheel).extractall()
    injected = [release.tools.parent / f"build/lib/libhiwater_{n}.so" for n in INJECTED]
    exported = run("nm", "--dynamic", "--defined-only", "hiwater/_core.abi3.so", *injected)
    assert "PyInit__core" in exported
    assert not re.findall(r" (?:sqlite3|_Unwind|__cxa|unw_|_U[xL]|backtrace)\w*", exported)


def test_each_library_comes_with_its_licence(release):
    pinned = set(re.findall(r"(?m)^([a-z]+) ", (ROOT / "cmake/sources.txt").read_text()))
    # SQLite is in the public domain, and of OpenCL and PostgreSQL only declarations are used.
    expected = pinned - {"sqlite", "opencl", "postgresql"}
    in_wheel = zipfile.ZipFile(release.wheel).namelist()
    for names in (in_wheel, run("tar", "-tf", release.tarball).split()):
        licences = [Path(name) for name in names if Path(name).parent.name == "licences"]
        assert {path.name.split(".")[0] for path in licences} == expected
