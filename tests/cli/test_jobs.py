"""`hiwater run --job`, and the merging of its files."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.nvidia import US, Nvidia, using
from tests.support.program import HIWATER, MIB, hiwater, measure
from tests.support.ranks import write_rank

# Rank r holds 100 × (r + 1) MiB, until all do.
RANK = """
import os, pathlib, sys, time
rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
held = b"x" * (100 * (rank + 1) << 20)
pathlib.Path(f"holds{rank}").touch()
while len(list(pathlib.Path().glob("holds*"))) < 4: time.sleep(0.01)
time.sleep(1)
if sys.argv[1:] == [str(rank)]: os.kill(os.getpid(), 9)
time.sleep(60 if sys.argv[1:] else 0)
"""


def mpirun(*arguments):
    Path("rank.py").write_text(RANK)
    launch = [
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "plm",
        "isolated",
        "-n",
        "4",
    ]
    command = ["run", "--job", "job", "--", sys.executable, "-S", "rank.py", *arguments]
    return hiwater(*command, before=launch)


def job():
    return hiwater("show", "job", "--json", "-")


def in_mib(outcome, *names):
    return [outcome.value(name) / MIB for name in names]


@pytest.mark.unsanitized
def test_four_ranks_of_open_mpi_are_within_four_percent():
    interpreter = measure(sys.executable, "-S", "-c", "import pathlib").value("host_peak") / MIB
    launched = mpirun()
    assert (launched.status, launched.out, launched.err) == (0, "", "")
    merged = job()
    sizes = [size + interpreter for size in (100, 200, 300, 400)]
    assert in_mib(merged, "host_peak") == pytest.approx([sum(sizes)], rel=0.04)
    assert [r["host_peak"] / MIB for r in merged.result["ranks"]] == pytest.approx(sizes, rel=0.04)
    assert merged.value("host_imbalance") == pytest.approx(1.6, rel=0.04)
    assert "upper bound" in merged.metric("host_peak")["upper_bound"]
    assert "Rank 3 came closest to running out: host memory" in hiwater("show", "job").out


def test_killed_rank_of_open_mpi_is_named():
    assert mpirun("2").status != 0
    result = job().result
    assert (result["status"], result["ranks"][2]["status"]) == ("failed", "failed")
    assert "killed by signal 9" in result["ranks"][2]["message"]


def slurm(rank, job_id="7"):
    env = {"SLURM_PROCID": rank, "SLURM_NTASKS": 3, "SLURMD_NODENAME": f"node{rank // 2}"}
    return env | {"SLURM_JOB_ID": job_id, "SLURM_STEP_ID": 0, "SLURM_CLUSTER_NAME": "big"}


def torchrun(rank):
    """Within one task of Slurm's, and with the name that it gives every job."""
    env = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 3, "TORCHELASTIC_RUN_ID": "none"}
    return slurm(0) | env


def run_rank(env, *command):
    texts = {name: str(value) for name, value in env.items()}
    return hiwater("run", "--job=job", *(command or ["true"]), env=texts)


def mpich(rank):
    return slurm(0) | {"PMI_RANK": rank, "PMI_SIZE": 3}


@pytest.mark.parametrize(("launcher", "nodes"), [(slurm, [2, 1]), (torchrun, [3]), (mpich, [3])])
def test_ranks_and_nodes_come_from_the_launchers_variables(launcher, nodes):
    for rank in range(3):
        assert run_rank(launcher(rank)).err == ""
    merged = job()
    assert [(r["rank"], r["status"]) for r in merged.result["ranks"]] == [
        (n, "ok") for n in range(3)
    ]
    assert [node["ranks"] for node in merged.result["nodes"]] == nodes
    assert (merged.json["machine"]["name"], merged.result["params"]) == ("big", {"ranks": "3"})


@pytest.mark.parametrize("again", [lambda rank: slurm(rank, "8"), slurm], ids=["new id", "same id"])
def test_earlier_job_is_never_mixed_in(again):
    for rank in range(3):
        run_rank(slurm(rank))
    for rank in (0, 2):
        run_rank(again(rank))
    merged = job()
    assert (merged.result["message"], "earlier job" in merged.err) == ("rank 1 missing", True)
    assert merged.metric("host_peak")["incomplete"] == "rank 1 missing"


def test_rank_that_is_killed_whole_is_told_from_one_that_never_ran():
    run_rank(slurm(0))
    env = os.environ | {name: str(value) for name, value in slurm(1).items()}
    command = [HIWATER, "run", "--job=job", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as rank:
        rank.stdout.readline()
        rank.kill()
    assert job().result["message"] == "rank 1 died; rank 2 missing"


def test_peak_is_that_of_the_sum_over_time():
    write_rank("job", 0, 3, [[0, 10], [1, 500], [2, 10]], node="a")
    write_rank("job", 1, 3, [[0, 10], [1, 400], [2, 10]], node="a", start=3)
    write_rank("job", 2, 3, [[0, 10], [4, 300], [6, 10]], node="b")
    merged = job()
    assert in_mib(merged, "host_peak", "node_host_peak", "rank_host_peak") == [710, 500, 500]
    assert (merged.value("time"), merged.value("cpu_time")) == (13, 30)


@pytest.mark.parametrize(("scope", "total"), [("process", 5900), ("device", 5500)])
def test_shared_gpu_counts_once_and_the_fullest_is_named(scope, total):
    for number, (uuid, size) in enumerate([("small", 400), ("small", 500), ("big", 5000)]):
        write_rank("job", number, 3, [[0, 1]], devices=[(uuid, scope, [[0, size]])])
    merged = job()
    first = merged.result["first_to_run_out"]
    assert (in_mib(merged, "gpu_peak"), merged.metric("gpu_peak")["scope"]) == ([total], scope)
    assert (first["rank"], first["memory"]) == (1, "nvidia:0")


@pytest.mark.parametrize(("cgroups", "peak"), [(["/job", "/job"], 900), (["/a", "/b"], 500)])
def test_limit_of_a_cgroup_is_what_its_ranks_run_out_of(cgroups, peak):
    for number, cgroup in enumerate(cgroups):
        levels = [[0, 400 + 100 * number], [1, 400]]
        write_rank("job", number, 2, levels, memory_limit=1000 * MIB, limited_cgroup=cgroup)
    first = job().result["first_to_run_out"]
    assert (first["rank"], first["peak"], first["size"]) == (1, peak * MIB, 1000 * MIB)


def test_rank_measures_its_gpu(tmp_path):
    gpus = Nvidia(tmp_path)
    run_rank(gpus.env | {"RANK": 0, "WORLD_SIZE": 1}, *gpus.story(using(0, (US, 60_000))))
    merged = job()
    assert in_mib(merged, "gpu_peak") == [60_000]
    assert merged.result["first_to_run_out"]["size"] == 80 * 1024 * MIB


def test_job_is_a_record_like_any_other():
    for run, size in enumerate([100, 100, 100, 150]):
        for rank in range(2):
            write_rank("job", rank, 2, [[0, size]], start=100 * run, attempt=run)
        assert "Imported 1 record from 2 files" in hiwater("import", "job").out
    assert hiwater("export", "--json=-").json["results"] == job().json["results"]
    assert (hiwater("check").status, hiwater("report", "job").status) == (1, 0)


@pytest.mark.parametrize(
    ("env", "flag", "words"),
    [(slurm(5), "--quiet", "SLURM_PROCID is '5'"), (slurm(0), "--save", "cannot go with --job")],
)
def test_bad_launch_runs_nothing(env, flag, words):
    outcome = run_rank(env, flag, "touch", "ran")
    assert (outcome.status, words in outcome.err, Path("ran").exists()) == (2, True, False)


def test_broken_rank_file_is_named():
    path = write_rank("job", 0, 1, [[0, 1]])
    path.write_text(path.read_text()[:99])
    assert (job().status, path.name in job().err) == (2, True)


def test_batch_script_with_no_srun_is_a_job_of_one():
    env = {"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_JOB_ID": "7"}
    assert "a job of one" in hiwater("run", "--job=job", "true", env=env).err
    assert hiwater("show", "--json=-", "job").result["status"] == "ok"


def test_rank_that_is_killed_outright_leaves_its_peak():
    abort = """if True:
        import glob, os, re, time
        held = b"x" * (200 << 20)
        def written(): return re.findall(r'"value":(\\d+)', open(glob.glob("job/hi*")[0]).read())
        while max(map(int, written()), default=0) < 190 << 20: time.sleep(0.01)
        os.killpg(0, 9)"""
    env = {"RANK": "0", "WORLD_SIZE": "1"}
    hiwater("run", "--job=job", sys.executable, "-c", abort, env=env, start_new_session=True)
    peak = hiwater("show", "--json=-", "job").metric("host_peak")
    assert peak["value"] >= 190 << 20 and "died" in peak["incomplete"]
