"""Rank files, made up."""

import json
from pathlib import Path

from tests.support.program import GIB, MIB


def write_rank(folder, number, count, host, node="n0", start=0, devices=(), **rank):
    """`host` is [seconds, MiB] pairs, and a device is (uuid, scope, such pairs). It takes 10 s."""

    def peak(pairs, scope="process"):
        return {"unit": "bytes", "value": max(size for _, size in pairs) * MIB, "scope": scope}

    def timeline(pairs):
        return [[seconds, size * MIB] for seconds, size in pairs]

    time = {"unit": "seconds", "value": 10}
    metrics = {"time": time, "cpu_time": time, "host_peak": peak(host)}
    if devices:
        metrics["gpu_peak"] = peak(devices[0][2], devices[0][1])
    result = {"name": "train", "command": ["train"], "metrics": metrics}
    result["timeline"] = {"host": timeline(host)}
    result["devices"] = [
        {"vendor": "nvidia", "uuid": uuid, "timeline": timeline(pairs)}
        | {"metrics": {"gpu_peak": peak(pairs, scope)}}
        for uuid, scope, pairs in devices
    ]
    place = {"job": "j", "attempt": 0, "number": number, "count": count, "node": node} | rank
    place |= {"start": 1.8e9 + start, "gpu_memory": {"big": 80 * GIB, "small": GIB}}
    record = {"hiwater": 1, "machine": {"name": node, "memory": 64 * GIB}, "rank": place}
    Path(folder).mkdir(exist_ok=True)
    path = Path(folder, f"hiwater-rank-{number}-{place['job']}.json")
    path.write_text(json.dumps(record | {"results": [result]}))
    return path
