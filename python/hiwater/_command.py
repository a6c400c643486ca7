"""`hiwater.run`. It starts the native program, so this interpreter's RSS is not counted."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hiwater import _core
from hiwater.__main__ import PROGRAM
from hiwater._result import Json, Quantity, Result, in_base_units


def run(
    command: Sequence[str | os.PathLike[str]],
    *,
    name: str | None = None,
    params: Mapping[str, object] | None = None,
    runs: int = 1,
    warmup: int = 0,
    timeout: Quantity | None = None,
    gpu: str | None = None,
    trace: bool = False,
    **popen: Any,
) -> Result:
    """Like `hiwater run`. A command that fails gives a result too: see its `exit_status`.

    Other keywords, such as `cwd`, `env` and `stdout`, go to `subprocess.Popen`.
    """
    options = {"name": name, "params": params, "runs": runs, "warmup": warmup, "gpu": gpu}
    return Result(measure_command("run", command, timeout=timeout, trace=trace, **options, **popen))


def run_program(
    argv: Sequence[str | os.PathLike[str]], **popen: Any
) -> subprocess.CompletedProcess[Any]:
    with subprocess.Popen(argv, **popen) as process:
        try:
            out, err = process.communicate()
        except BaseException:
            process.terminate()  # hiwater forwards SIGTERM; SIGKILL would orphan the command.
            process.wait()
            raise
    return subprocess.CompletedProcess(argv, process.returncode, out, err)


def measure_command(
    operation: str,
    command: Sequence[str | os.PathLike[str]],
    /,
    **popen: Any,
) -> Json:
    """Runs `hiwater OPERATION`. The keywords of `run` become flags; the rest go to `Popen`."""
    if isinstance(command, str) or not command:
        raise TypeError('give the command as a list, such as ["make", "-j2"]')
    options = {key: popen.pop(key, None) for key in ("name", "runs", "warmup", "timeout", "gpu")}
    if options["timeout"] is not None:
        options["timeout"] = in_base_units(options["timeout"], "seconds", "timeout")
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]
    flags += [f"--param={key}={value}" for key, value in (popen.pop("params", None) or {}).items()]
    for key in ("own", "not_own"):
        patterns = popen.pop(key, ())
        patterns = [patterns] if isinstance(patterns, str) else patterns
        flags += [f"--{key.replace('_', '-')}={pattern}" for pattern in patterns]
    flags += ["--trace"] * popen.pop("trace", False)
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record.json")
        argv = [PROGRAM, operation, "--quiet", f"--json={record}", *flags, "--", *command]
        status = run_program(argv, **popen).returncode
        if not record.exists():
            raise _core.Error(
                f"hiwater {operation} gave no record, and status {status}; see stderr"
            )
        result: Json = json.loads(record.read_bytes())["results"][0]
        return result
