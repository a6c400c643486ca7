"""Runs the built program as a user would."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HIWATER_BUILD", ROOT / "build"))
HIWATER = Path(os.environ.get("HIWATER_PROGRAM", BUILD / "bin" / "hiwater"))
MIB = 1 << 20
GIB = 1 << 30


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return strict_json(self.out.splitlines()[-1])

    @property
    def result(self):
        (result,) = self.json["results"]
        return result

    def metric(self, name):
        return self.result["metrics"][name]

    def value(self, name):
        return self.metric(name)["value"]


def hiwater(*arguments, env=None, program=HIWATER, before=(), **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [*before, program, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=120,
        **options,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def run(*command, **options):
    """Any other program, which must succeed. Returns what it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def measure(*command, flags=(), **options):
    return hiwater("run", "--json", "-", *flags, "--", *command, **options)


def options_by_command():
    """As the help texts list them."""
    commands = re.findall(r"^  ([a-z-]+(?: [a-z]+)?)  ", hiwater("--help").out, re.M)
    assert commands
    helps = {command: hiwater(*command.split(), "--help").out for command in commands}
    return {
        name: re.findall(r"^  (?:-., )?(--[a-z-]+)", text, re.M) for name, text in helps.items()
    }


def wait_until(condition, seconds=60):
    """The time limit only ends a test that has failed already."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return answer
