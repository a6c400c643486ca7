"""An answer that leaves a question names the command that settles it."""

import re
import sys

import pytest

from tests.support.program import hiwater

FILL = f"{sys.executable} -S -c 'b\"x\" * ({{}} << 20)'"


def test_the_help_has_every_command_under_a_question():
    groups = hiwater("--help").out.split("\n\n")[2:-1]
    assert len(groups) > 1
    assert all(re.fullmatch(r".*\?(\n  [a-z].*)+", group) for group in groups)


@pytest.mark.parametrize("command", ["run", "leaks", "leaks start", "leaks check"])
def test_help_is_of_the_command_that_it_names(command):
    outcome = hiwater("help", *command.split())
    assert outcome.status == 0
    assert outcome.out.startswith(f"hiwater {command}: ")


def test_help_runs_nothing():
    assert hiwater("help", "run", "echo", "ran").out == hiwater("run", "--help").out


def test_an_option_is_not_abbreviated():
    assert hiwater("watch", "--pid=1", "--count=1", "--interval=10ms", "--time", "60s").status == 0
    assert hiwater("watch", "--pid=1", "--tim", "100ms").status == 2


@pytest.mark.parametrize(
    ("arguments", "is_named"),
    [
        (["run", "--limit=host_peak=1KiB", "true"], True),
        (["run", "sh", "-c", "kill -9 $$"], True),
        (["run", "--limit=host_peak=1GiB", "true"], False),
        (["run", "false"], False),
    ],
)
def test_a_run_that_took_too_much_leads_to_why(arguments, is_named):
    assert ("`hiwater why`" in hiwater(*arguments).err) == is_named


@pytest.mark.unsanitized
def test_a_worse_verdict_leads_to_its_lines():
    small, large = FILL.format(1), FILL.format(80)
    assert "Add --why" in hiwater("versus", "--time=1s", small, large).out
    for name, command in (("a", small), ("b", large)):
        hiwater("run", "--name=fill", f"--json={name}.json", "sh", "-c", command)
    assert "versus --revisions" in hiwater("compare", "a.json", "b.json").out
    assert "versus --revisions" not in hiwater("compare", "a.json", "a.json").out
