import re

from tests.support.program import ROOT

LAYERS = re.findall(r"add_subdirectory\((\w+)\)", (ROOT / "src/CMakeLists.txt").read_text())


def test_a_folder_includes_only_those_above_it():
    sources = list((ROOT / "src").rglob("*.[ch]pp"))
    assert sources
    for source in sources:
        own = LAYERS.index(source.relative_to(ROOT / "src").parts[0])
        for folder in re.findall(r'#include "(\w+)/', source.read_text()):
            assert folder == "hiwater" or LAYERS.index(folder) <= own, f"{source} includes {folder}"


def test_public_headers_need_only_the_standard_library():
    headers = list((ROOT / "include/hiwater").glob("*.hpp"))
    assert headers
    for header in headers:
        for name in re.findall(r'#include [<"](.*)[>"]', header.read_text()):
            assert re.fullmatch(r"[a-z_]+|hiwater/\w+\.hpp", name), f"{header} includes {name}"
