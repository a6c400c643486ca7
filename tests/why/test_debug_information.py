"""The forms of debug information and of symbols that compilers write."""

import shutil
from pathlib import Path

import pytest

from tests.support.program import run
from tests.support.why import large, why

pytestmark = pytest.mark.real_time

INLINED_CPP = """#include <string>
#include <vector>
static inline std::vector<char> numbers(size_t n) { return std::vector<char>(n, 1); }  // @numbers
static inline std::string text(size_t n) { return std::string(n, 'x'); }  // @text
int main(int count, char**) {
  auto a = numbers((60u << 20) + count);
  auto b = text((30u << 20) + count);
  asm volatile("" : : "r"(a.data()), "r"(b.data()) : "memory");
}
"""


@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_has_inlined_calls(version):
    Path("a.cpp").write_text(INLINED_CPP)
    run("g++", "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "a.cpp")
    profile = why("./a.out", source="a.cpp")
    assert (profile.at("numbers"), profile.at("text")) == (large(60), large(30))


def test_sections_compressed_with_zstd_have_lines():
    Path("a.cpp").write_text(INLINED_CPP)
    run("g++", "-O2", "-g", "a.cpp")
    run("objcopy", "--compress-debug-sections=zstd", "a.out")
    assert why("./a.out", source="a.cpp").at("numbers") == large(60)


def test_a_dwarf_package_has_inlined_calls():
    Path("a.cpp").write_text(INLINED_CPP)
    run("g++", "-O2", "-gdwarf-4", "-gsplit-dwarf", "a.cpp")
    run("dwp", "--exec", "a.out")
    for unit in Path().glob("*.dwo"):
        unit.unlink()
    assert why("./a.out", source="a.cpp").at("numbers") == large(60)


RUST_MAP = """
fn main() {
    let map: std::collections::HashMap<u64, u64> = (0..1_000_000).map(|i| (i, i)).collect();
    println!("{}", map.len());
}
"""


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_optimised_rust_has_no_mangled_names(flags):
    Path("map.rs").write_text(RUST_MAP)
    run("rustc", "-O", *flags, "map.rs")
    names = [frame["function"] for frame in why("./map", source="map.rs").why["host"][0]["stack"]]
    assert "map::main" in names
    assert not [name for name in names if name and name.startswith(("_ZN", "_R"))]
