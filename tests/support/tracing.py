from pathlib import Path

from tests.support.program import BUILD, ROOT, hiwater


def leaks(*command, flags=(), **options):
    return hiwater("leaks", "--json", "-", *flags, "--", *command, **options)


def workload(program, *arguments):
    return [BUILD / "tests" / program, *arguments]


def line_marked(program, mark):
    lines = (ROOT / "tests/workloads" / f"{program}.cpp").read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"// @{mark}"))
    return f"{program}.cpp", number


def place_of(frame):
    return Path(frame["file"]).name, frame["line"]


def found(groups, frame=0):
    """Each group's bytes, count, and the place of one of its frames."""
    return [(g["bytes"], g["count"], place_of(g["stack"][frame])) for g in groups]
