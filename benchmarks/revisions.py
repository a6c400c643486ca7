"""`bisect`, `versus --revisions` and `fit`, on programs that really run."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import HIWATER, MIB, ROOT, cost_of, print_table
from benchmarks.made_up_projects import CPP, PLANTED_AT, PYTHON, Project, make_history
from tests.support.git import commit_files, git

ENV = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "OMP_NUM_THREADS": "1"}

TRAINING = """
import sys, torch
layer = torch.nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters())
for step in range(2):
    optimizer.zero_grad()
    model(torch.randn(int(sys.argv[1]), 64, 128)).square().mean().backward()
    optimizer.step()
"""


def answer_of(command: str, *arguments: str) -> tuple[dict[str, Any], float]:
    """With the seconds that it took."""
    began = time.perf_counter()
    done = subprocess.run([HIWATER, command, "--json=-", *arguments], capture_output=True, env=ENV)
    return json.loads(done.stdout), time.perf_counter() - began


def first_cause(answer: dict[str, Any]) -> dict[str, Any]:
    causes = [cause for verdict in answer["verdicts"] for cause in verdict.get("causes", [])]
    return dict(causes[0]) if causes else {}


def effort_for(project: Project, rise: float) -> int:
    """What the planted line costs, beside the rest, depends on the processor."""
    os.mkdir("calibration")
    os.chdir("calibration")
    hashes, at = make_history(project, project.ample_effort), PLANTED_AT["cpu_time"]
    flags = [f"--revisions={hashes[at - 1]}..{hashes[at]}", "--together", *project.flags]
    answer, _ = answer_of("versus", *flags, "--time=10s", shlex.join(project.command))
    os.chdir("..")
    shutil.rmtree("calibration")
    ratio = next(one["ratio"] for one in answer["verdicts"] if one["metric"] == "cpu_time")
    assert ratio > 1 + rise, "the planted line needs more effort on this machine"
    return int(project.ample_effort * rise / (ratio - 1))


def bisect_on_planted_steps() -> bool:
    """60 commits, one of them broken, that all move lines. Target: the commit and the line."""
    rows, met = [], True
    for language, project in ("C++", CPP), ("Python", PYTHON):
        effort = effort_for(project, 0.05)
        os.mkdir(language)
        os.chdir(language)
        hashes = make_history(project, effort)
        for metric, planted in PLANTED_AT.items():
            flags = [f"--metric={metric}", *project.flags, *["--together"] * (metric == "cpu_time")]
            answer, seconds = answer_of(
                "bisect", hashes[0], hashes[-1], *flags, "--", *project.command
            )
            # The line that holds memory takes some time too, so both commits can be steps.
            steps = {
                hashes.index(step["commit"]): step for step in answer["steps"] if step["commit"]
            }
            step = steps.get(planted, answer)
            is_right = planted in steps and set(steps) <= {planted, PLANTED_AT["host_peak"]}
            has_line = first_cause(step).get("source", "").endswith(f"@{metric}")
            rows.append(
                [
                    f"{language}, {metric}",
                    f"{(step['verdicts'] or answer['ends'])[0]['ratio'] - 1:+.1%}",
                    "right" if is_right else "wrong" if steps else "none",
                    "right" if has_line else "wrong" if first_cause(step) else "none",
                    answer["builds"],
                    f"{seconds:.0f} s",
                ]
            )
            met = met and is_right and has_line
        twice = ["--revisions=HEAD..HEAD", *project.flags, shlex.join(project.command)]
        answer, seconds = answer_of("versus", *twice)
        lines = "some" if first_cause(answer) else "none"
        rows.append(
            [f"{language}, a revision against itself", "", "", lines, 2, f"{seconds:.0f} s"]
        )
        met = met and lines == "none"
        os.chdir("..")
    print_table(["history", "step", "commit", "line", "builds", "time"], rows)
    return met


def bisect_on_releases() -> bool:
    """Four releases of tabulate. Target: without the line that is named, the rise is gone."""
    for version in "0.8.8", "0.8.9", "0.8.10", "0.9.0":
        if Path(".git").exists():
            git("rm", "-rq", ".")
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
        subprocess.run(
            [*pip, "--no-compile", "--no-deps", "--target=.", f"tabulate=={version}"], check=True
        )
        files = {str(path): path.read_text() for path in Path().glob("**/*.py")}
        files["table.py"] = (
            "import tabulate\ntabulate.tabulate([[n, n / 7] for n in range(5000)])\n"
        )
        commit_files(files, f"tabulate {version}")
        git("clean", "-fdq")
    command = [sys.executable, "-S", "table.py"]
    answer, _ = answer_of("bisect", "HEAD~3", "HEAD", "--metric=host_peak", "--", *command)
    verdict, cause = answer["verdicts"][0], first_cause(answer)
    site = cause["stack"][0]

    def peak() -> float:
        subprocess.run([sys.executable, "-m", "compileall", "-qf", "."], check=True)
        return cost_of(command, 5)[1]

    whole = peak()
    source = Path(site["file"]).read_text().splitlines()
    source[site["line"] - 1] = "class dataclasses: is_dataclass = staticmethod(lambda _: False)"
    Path(site["file"]).write_text("\n".join(source))
    sizes = verdict["new"] - verdict["base"], cause["new"] - cause["base"], whole - peak()
    line = f"{site['file']}:{site['line']} `{cause['source']}`"
    print_table(
        ["release", "line", "the peak rose", "on that line", "without it, it falls"],
        [[answer["subject"], line, *(f"{size / MIB:.1f} MiB" for size in sizes)]],
    )
    return bool(sizes[2] > 0.7 * sizes[0])


def fit_of_training() -> bool:
    """The batch size of a transformer in PyTorch, from 1 to 4096. Target: at most 8 trials."""
    Path("train.py").write_text(TRAINING)
    command = [str(ROOT / ".venv-stacks/bin/python"), "train.py", "{n}"]
    rows, met = [], True
    for limit in "1GiB", "1.5GiB", "2GiB", "3GiB":
        answer, _ = answer_of("fit", "--scan=n=1..4096", f"--limit=host_peak={limit}", *command)
        tried = [trial["value"] for trial in answer["trials"]]
        rows.append([limit, answer["largest"], len(tried), ", ".join(map(str, tried))])
        met = met and answer["complete"] and len(tried) <= 8
    print_table(["limit", "largest", "trials", "in order"], rows)
    return met


BENCHMARKS = [bisect_on_planted_steps, bisect_on_releases, fit_of_training]
