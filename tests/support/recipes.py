"""The recipes of docs/development.md, followed to the letter in a copy of the sources."""

import json
import re
from pathlib import Path

from tests.support.program import ROOT


def blocks_by_recipe():
    text = (ROOT / "docs/development.md").read_text()
    return dict(re.findall(r"^### A new (\w+)\n(.*?^```$)", text, re.M | re.S))


def add_analysis(checkout, text, code):
    header, profiler, line = re.findall("`([^`\n]+)`", text)[:3]
    (checkout / header).write_text(code)
    source = (checkout / profiler).read_text()
    source = source.replace("return analyses;", f"{line} return analyses;")
    (checkout / profiler).write_text(f'#include "{header.removeprefix("src/")}"\n{source}')


def follow_recipes(checkout):
    for kind, text in blocks_by_recipe().items():
        code = text.split("```")[1].removeprefix("cpp\n")
        if kind == "analysis":
            add_analysis(checkout, text, code)
            continue
        table, *new_file = re.findall(r"`(src/[\w/]+\.(?:def|cpp))`", text)
        line = code if kind == "metric" else re.search(r"`(HIWATER_.*?)`", text)[1] + "\n"
        with (checkout / table).open("a") as file:
            file.write(line)
        for path in new_file:
            (checkout / path).write_text(code)


def assert_recipes_worked(hiwater):
    Path("laps.json").write_text('{"name": "sort", "laps": [0.5, 0.7]}')
    written = {"name": "w", "metrics": {"disk_written": {"unit": "bytes", "value": 2048}}}
    Path("own.json").write_text(json.dumps({"hiwater": 1, "results": [written, {"name": "x"}]}))
    assert "600 ms" in hiwater("show", "laps.json").out
    assert re.search(r"case +written\nw +2.00 KiB", hiwater("show", "own.json").out)
    assert hiwater("run", "--limit", "disk_written=1MiB", "true").status == 3
    assert hiwater("import", "laps.json", "own.json").status == 0
    assert hiwater("count", "sort").out == "1\n"
    counting = "BEGIN { while (n < 1e7) n++ }"
    assert hiwater("why", "--json=-", "awk", counting).value("busy_threads") == 1
