import json
from pathlib import Path

from tests.support.program import ROOT, hiwater, strict_json

SAMPLES = ROOT / "tests/formats/samples"


def records_of(*command, **options):
    outcome = hiwater(*command, "--json", "-", **options)
    assert outcome.status == 0, outcome.err
    return [strict_json(line) for line in outcome.out.splitlines()]


def show(*arguments, **options):
    return records_of("show", *arguments, **options)


def results_in(records):
    return [result for record in records for result in record["results"]]


def value_of(result, metric):
    return result["metrics"].get(metric, {}).get("value")


def record(name="case", value=1.0, commit=None, machine="m", samples=None, params=None, **more):
    time = {"unit": "seconds", "value": value} | ({"samples": samples} if samples else {})
    results = [{"name": name, "params": params or {}, "metrics": {"time": time}}]
    context = {"commit": {"hash": commit}} if commit else {}
    return {"hiwater": 1, "machine": {"name": machine}, "results": results} | context | more


def store(*records, flags=()):
    text = "".join(json.dumps(one) + "\n" for one in records)
    outcome = hiwater("import", "-", *flags, input=text)
    assert outcome.status == 0, outcome.err
    return outcome


def load_json(path):
    return json.loads(Path(path).read_text())
