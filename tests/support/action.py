"""Carries out the steps of the GitHub Action, as a runner would."""

import os
import re
import subprocess

import yaml

from tests.support.program import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_steps(folder, path, **inputs):
    """Returns the first status that is not 0, and the job's summary."""
    defaults = {name: about.get("default") for name, about in ACTION["inputs"].items()}
    inputs = defaults | inputs
    context = {f"inputs.{name}": value for name, value in inputs.items()}
    context |= {"github.event.pull_request.number": "7", "strategy.job-index": "0"}
    summary, outputs = folder / "summary", folder / "outputs"
    summary.write_text("")
    runner = {
        "PATH": path,
        "RUNNER_TEMP": str(folder),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_REPOSITORY": "owner/project",
    }
    status = 0
    for step in ACTION["runs"]["steps"]:
        assert "${{" not in step["run"]
        if "if" in step and inputs["comment"] != "true":
            continue
        env = {name: context[text.strip("${ }")] for name, text in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | runner | env
        )
        status = status or done.returncode
        if "id" in step:
            context["steps.compare.outputs.folder"] = re.findall(
                "folder=(.*)", outputs.read_text()
            )[-1]
    return status, summary.read_text()
