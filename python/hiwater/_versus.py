"""`hiwater.versus`, for functions of this process or for commands."""

from __future__ import annotations

import functools
import os
import pathlib
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hiwater import _core, _frameworks
from hiwater.__main__ import PROGRAM
from hiwater._answers import Comparison
from hiwater._benchmark import make_loop, name_of, with_wait
from hiwater._command import run_program
from hiwater._frameworks.pyopencl import collect_used_queues
from hiwater._measure import measure
from hiwater._result import Path, Quantity, in_base_units, record_line, threshold_fraction
from hiwater._wrapping import require_eager

Function = Callable[..., object]
Command = str | Sequence[Path]


def versus(
    *contenders: Function | Command,
    threshold: Quantity | None = None,
    time_limit: Quantity = "10s",
    **options: Any,
) -> Comparison:
    """Runs functions or commands in turns until the verdict is sure, and compares with the first.

    Functions take `args`, `kwargs`, `names`, `queue` and `cold`. Commands take `together`, `cores`,
    `cases`, `why`, `prepare`, `warmup`, `gpu`, `cwd` and `env`. One command takes `revisions` and
    `build`.
    """
    functions = [one for one in contenders if callable(one)]
    commands = [one for one in contenders if isinstance(one, str | list | tuple)]
    min_count = 1 if "revisions" in options else 2
    if len(contenders) < min_count or len(contenders) not in (len(functions), len(commands)):
        raise TypeError(
            "give two functions or more, or two commands or more; arguments go in args="
        )
    accepted = (_versus_functions if functions else _versus_commands).__kwdefaults__ or {}
    for name in options.keys() - accepted.keys():
        kind = "functions" if functions else "commands"
        raise TypeError(f"{kind} take no {name}=; they take {', '.join(accepted)}")
    seconds, min_change = (
        in_base_units(time_limit, "seconds", "time_limit"),
        threshold_fraction(threshold),
    )
    if seconds <= 0:
        raise ValueError("time_limit must be more than 0")
    if functions:
        return Comparison(_versus_functions(functions, seconds, min_change, **options))
    return Comparison(_versus_commands(commands, seconds, min_change, **options))


def _unique_names(names: list[str]) -> list[str]:
    return [f"{name} #{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]


def _measure_memory(loop: Callable[[int], None], queue: Any) -> str:
    _core.return_freed_memory()
    with measure(queue=queue, gpu_interval="1ms") as call:
        loop(1)
    return record_line(call)


def _versus_functions(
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
    # A first call may initialise a library, and shows which queues have to be waited for.
    loops = []
    for function in functions:
        with collect_used_queues() as queues:
            returns_jax = _frameworks.holds_jax_arrays(
                require_eager(function(*args, **kwargs or {}))
            )
        others = [one for one in queues if one != queue]
        for one in others:
            one.finish()
        loops.append(make_loop(with_wait(function, returns_jax, others), tuple(args), kwargs))
    _frameworks.synchronize(queue)
    measurements: list[Callable[[], str]] = [
        functools.partial(_measure_memory, loop, queue) for loop in loops
    ]
    spent = time.monotonic() - began
    titles = _unique_names(list(names or map(name_of, functions)))
    api, handle = _frameworks.current_stream(queue)
    return _core.versus(titles, loops, api, handle, seconds, threshold, cold, spent, measurements)


def _shell_line(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(map(os.fsdecode, command))


def _versus_commands(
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
    """Runs the native program, so that this interpreter's RSS is not counted."""
    values = {
        "time": seconds,
        "prepare": prepare and _shell_line(prepare),
        "warmup": warmup,
        "gpu": gpu,
    }
    values |= {"cores": cores, "revisions": revisions, "build": build and _shell_line(build)}
    values["threshold"] = None if threshold is None else f"{100 * threshold}%"
    flags = [f"--{name}={value}" for name, value in values.items() if value is not None]
    flags += ["--together"] * together + ["--cases"] * cases + ["--why"] * why
    with tempfile.TemporaryDirectory() as folder:
        files = {name: pathlib.Path(folder, name) for name in ("json", "markdown")}
        flags += [f"--{name}={path}" for name, path in files.items()]
        done = run_program(
            [PROGRAM, "versus", *flags, "--", *map(_shell_line, commands)],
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
    warnings = [line for line in done.stderr.splitlines() if line.startswith("warning")]
    return parts | {"text": done.stdout, "warnings": "\n".join(warnings), "gate": gate}
