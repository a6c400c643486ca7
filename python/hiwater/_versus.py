"""`hiwater.versus`, for functions of this process or for commands."""

from __future__ import annotations

import json
import os
import pathlib
import random
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hiwater import _core, _frameworks
from hiwater.__main__ import PROGRAM
from hiwater._answers import Comparison
from hiwater._benchmark import loop_of, name_of, waited_for
from hiwater._command import run_program
from hiwater._frameworks.pyopencl import queues_given_work
from hiwater._measure import measure
from hiwater._result import Json, Path, Quantity, in_base_units, share_of
from hiwater._wrapping import require_eager

Function = Callable[..., object]
Command = str | Sequence[Path]

# Two rounds settle a large difference in memory, and it takes six to show that there is none.
LEAST_WEIGHINGS, MOST_WEIGHINGS = 2, 6


def versus(
    *contenders: Function | Command,
    threshold: Quantity | None = None,
    time_limit: Quantity = "10s",
    **options: Any,
) -> Comparison:
    """Runs functions or commands in turns until it is sure, and compares each with the first.

    Functions take `args`, `kwargs`, `names`, `queue` and `cold`. Commands take `together`,
    `cores`, `cases`, `why`, `prepare`, `warmup`, `gpu`, `cwd` and `env`. One command takes
    `revisions` and `build`.
    """
    functions = [one for one in contenders if callable(one)]
    commands = [one for one in contenders if isinstance(one, str | list | tuple)]
    least_count = 1 if "revisions" in options else 2
    if len(contenders) < least_count or len(contenders) not in (len(functions), len(commands)):
        raise TypeError(
            "give two functions or more, or two commands or more; arguments go in args="
        )
    taken = (of_functions if functions else of_commands).__kwdefaults__ or {}
    for name in options.keys() - taken.keys():
        kind = "functions" if functions else "commands"
        raise TypeError(f"{kind} take no {name}=; they take {', '.join(taken)}")
    seconds, least = in_base_units(time_limit, "seconds", "time_limit"), share_of(threshold)
    if seconds <= 0:
        raise ValueError("time_limit must be more than 0")
    if functions:
        return Comparison(of_functions(functions, seconds, least, **options))
    return Comparison(of_commands(commands, seconds, least, **options))


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} #{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]


def _weigh(loop: Callable[[int], None], queue: Any) -> Json:
    _core.return_freed_memory()
    with measure(queue=queue, gpu_interval="1ms") as call:
        loop(1)
    return call.data


def _weighings(loops: list[Callable[[int], None]], queue: Any, seconds: float) -> list[str]:
    lines: list[str] = []
    deadline, dice = time.monotonic() + seconds, random.Random()
    while len(lines) < (MOST_WEIGHINGS if time.monotonic() < deadline else LEAST_WEIGHINGS):
        order = dice.sample(range(len(loops)), len(loops))
        results = {index: _weigh(loops[index], queue) for index in order}
        lines.append(json.dumps({"hiwater": 1, "results": [results[i] for i in sorted(results)]}))
    return lines


def of_functions(
    functions: list[Function],
    seconds: float,
    threshold: float | None,
    /,
    *,
    args: Sequence[object] = (),
    kwargs: Mapping[str, object] | None = None,
    names: Sequence[str] | None = None,
    queue: Any = None,
    cold: bool = False,
) -> dict[str, str]:
    if names is not None and (isinstance(names, str) or len(names) != len(functions)):
        raise ValueError("names must have one for each function")
    began = time.monotonic()
    # A first call may start a library, and shows what there is to wait for.
    loops = []
    for function in functions:
        with queues_given_work() as queues:
            by_jax = _frameworks.holds_jax_arrays(require_eager(function(*args, **kwargs or {})))
        others = [one for one in queues if one != queue]
        for one in others:
            one.finish()
        loops.append(loop_of(waited_for(function, by_jax, others), tuple(args), kwargs))
    _frameworks.synchronize(queue)
    weighings = _weighings(loops, queue, seconds / 5)
    left = max(seconds - (time.monotonic() - began), seconds / 2)
    titles = _distinct(list(names or map(name_of, functions)))
    api, handle = _frameworks.current_stream(queue)
    return _core.versus(titles, loops, api, handle, left, threshold, cold, weighings)


def _typed(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(map(os.fsdecode, command))


def of_commands(
    commands: Sequence[Command],
    seconds: float,
    threshold: float | None,
    /,
    *,
    together: bool = False,
    cores: int | None = None,
    cases: bool = False,
    why: bool = False,
    revisions: str | None = None,
    build: Command | None = None,
    prepare: Command | None = None,
    warmup: int | None = None,
    gpu: str | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """The native program does the work, so this interpreter's size does not count."""
    values = {"time": seconds, "prepare": prepare and _typed(prepare), "warmup": warmup, "gpu": gpu}
    values |= {"cores": cores, "revisions": revisions, "build": build and _typed(build)}
    values["threshold"] = None if threshold is None else f"{100 * threshold}%"
    flags = [f"--{name}={value}" for name, value in values.items() if value is not None]
    flags += ["--together"] * together + ["--cases"] * cases + ["--why"] * why
    with tempfile.TemporaryDirectory() as folder:
        files = {name: pathlib.Path(folder, name) for name in ("json", "markdown")}
        flags += [f"--{name}={path}" for name, path in files.items()]
        done = run_program(
            [PROGRAM, "versus", *flags, "--", *map(_typed, commands)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            cwd=cwd,
            env=env,
        )
        if done.returncode not in (0, 1, 3):
            lines = [line.strip().removeprefix("hiwater: ") for line in done.stderr.splitlines()]
            raise _core.Error("; ".join(lines) or f"it was stopped, with status {done.returncode}")
        parts = {name: path.read_text("utf-8") for name, path in files.items()}
    gate = {0: "passed", 1: "failed", 3: "unknown"}[done.returncode]
    told = [line for line in done.stderr.splitlines() if line.startswith("warning")]
    return parts | {"text": done.stdout, "warnings": "\n".join(told), "gate": gate}
