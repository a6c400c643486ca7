"""Prints python/hiwater/_core.pyi, from the built module. `make stub` puts it in its place."""

import re

from nanobind.stubgen import ReplacePattern, StubGen

from hiwater import _core

HEAD = """# Written by `make stub`, from the binding and the metric catalogue.

import typing
"""


def figures_class() -> str:
    """It exists for type checkers alone: `Result` gains these attributes as it is imported."""
    lines = ["class Figures:"]
    for name, unit in _core.metric_units().items():
        kind = "int" if unit == "bytes" else "float"
        lines += ["    @property", f"    def {name}(self) -> {kind} | None: ..."]
    return "\n".join(lines)


def main() -> None:
    patterns = [
        ReplacePattern(re.compile(r"_core\.Error$"), ["class Error(RuntimeError): ..."], 0),
        ReplacePattern(re.compile(r"_core\.version$"), ["version: str"], 0),
    ]
    stub = StubGen(_core, patterns=patterns, quiet=True)
    stub.put(_core)
    print(HEAD + stub.get(), 'T = typing.TypeVar("T")', figures_class(), sep="\n")


main()
