import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.nvidia import GPU_IS_LOST, Nvidia, count_lines, using
from tests.support.program import GIB, HIWATER, MIB, ROOT, hiwater, strict_json, wait_until
from tests.support.sysfs import Sysfs

QUICK = ["--interval", "10ms"]


def watching(*flags, env=None, before=()):
    """Standard output goes to the file `out`."""
    command = [*before, HIWATER, "watch", *QUICK, *flags]
    with open("out", "w") as out:
        return subprocess.Popen(
            command, stdout=out, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {})
        )


def await_output(words):
    wait_until(lambda: words in Path("out").read_text())


def finish(watch):
    watch.terminate()
    closing = watch.communicate(timeout=60)[1]
    assert watch.returncode == 0
    return closing


def test_piped_it_prints_plain_lines_and_then_the_peaks(tmp_path):
    outcome = hiwater("watch", *QUICK, "--count", "3", env=Nvidia(tmp_path, 2).env)
    assert len(outcome.out.splitlines()) == 6
    line = r"\d\d:\d\d:\d\d\.\d{3}  nvidia:0  Simulated H100  now 10.0 MiB  peak 10.0 MiB  busy 0%"
    assert re.fullmatch(line, outcome.out.splitlines()[0])
    assert "Peaks over" in outcome.err


def test_csv_is_nvidia_smis_for_any_vendor(tmp_path):
    env = Nvidia(tmp_path, changes={"0.util": None}).env
    before = Sysfs(tmp_path, amd=1).before
    heading, *rows = hiwater(
        "watch", "--csv", "--count", "1", env=env, before=before
    ).out.splitlines()
    assert heading == "timestamp, index, memory.used [MiB], utilization.gpu [%]"
    stamp = r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}, "
    assert [re.sub(stamp, "", row) for row in rows] == ["0, 10 MiB, [N/A]", "1, 1024 MiB, 40 %"]


def test_json_lines_for_a_chosen_device(tmp_path):
    flags = ["--json", "-", "--gpu", "1", "--time", "300ms"]
    outcome = hiwater("watch", *QUICK, *flags, before=Sysfs(tmp_path, amd=2).before)
    frames = [strict_json(line) for line in outcome.out.splitlines()]
    assert {(d["index"], d["memory_peak"]) for f in frames for d in f["devices"]} == {(1, 2 * GIB)}


def test_peaks_prints_only_new_maxima(tmp_path):
    gpus = Nvidia(tmp_path)
    watch = watching("--peaks", env=gpus.env)
    gpus.await_polls()
    for size in (90, 40, 90, 490):
        gpus.change(using(0, (1, size)))
        gpus.await_polls()
    await_output("500 MiB")
    finish(watch)
    peaks = re.findall(r"peak .* \((\d+) bytes\)", Path("out").read_text())
    assert [int(peak) / MIB for peak in peaks] == [10, 100, 500]


def test_peak_printer_rests_between_polls(tmp_path):
    gpus = Nvidia(tmp_path)
    assert hiwater("watch", "--peaks", "--count", "2", *QUICK, env=gpus.env).status == 0
    # A printer that spins would poll thousands of times. A slow machine makes for fewer.
    assert 0 < count_lines(Path("nvml-state.polls")) < 100


def test_peak_between_two_intervals_is_kept(tmp_path):
    gpus = Nvidia(tmp_path)
    watch = watching("--peaks", "--interval", "1h", env=gpus.env)
    await_output("10.0 MiB")
    gpus.change(using(0, (1, 290)))
    await_output("300 MiB")
    assert "300 MiB" in finish(watch)


def test_device_that_disappears_ends_its_row(tmp_path):
    sysfs, gpus = Sysfs(tmp_path, amd=2), Nvidia(tmp_path)
    watch = watching(env=gpus.env, before=sysfs.before)
    await_output("amd:1")
    shutil.rmtree(sysfs.cards[0])
    gpus.change({"0.error": GPU_IS_LOST})
    wait_until(lambda: all("amd:1" in line for line in Path("out").read_text().splitlines()[-4:-1]))
    closing = finish(watch)
    assert re.search(r"nvidia:0 .* 10.0 MiB .*fallen off the bus", closing)
    assert re.search(r"amd:0 .* 1.00 GiB .*has gone", closing)


def test_pid_follows_a_tree_until_it_ends(tmp_path):
    child = "import sys; held = b'x' * (200 << 20); print(flush=True); sys.stdin.read()"
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, child]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        gpus = Nvidia(tmp_path, changes=using(0, (job.pid, 640), (1, 9000)))
        watch = watching("--pid", str(job.pid), "--json", env=gpus.env)
        await_output("\n")
    closing = watch.communicate(timeout=60)[1]
    assert watch.returncode == 0
    (tree,) = strict_json(Path("out").read_text().splitlines()[0])["trees"]
    assert 200 < tree["host_used"] / MIB < 230
    assert tree["gpu_used"] == 640 * MIB
    assert re.search(rf"gpu +{job.pid} sh +640 MiB", closing)


def test_closed_pipe_ends_it_quietly(tmp_path):
    script = f"set -o pipefail; '{HIWATER}' watch --interval 10ms | head -1"
    subprocess.run(
        ["bash", "-c", script], env=os.environ | Nvidia(tmp_path).env, check=True, timeout=60
    )


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--gpu", "none"], 3, "nothing to watch"),
        (["--gpu", "amd"], 2, "choose among nvidia:0"),
        (["--pid", "4194000"], 2, "there is no process 4194000"),
        (["--pid", "me"], 2, "is not a number"),
        (["--csv", "--json"], 2, "the same place"),
        (["--peaks", "--prometheus=-"], 2, "the same place"),
        (["--csv", "/dev/full"], 2, "No space left"),
    ],
)
def test_bad_input(tmp_path, flags, status, words):
    outcome = hiwater("watch", *flags, env=Nvidia(tmp_path).env)
    assert outcome.status == status
    assert words in outcome.err


class Tmux:
    def __init__(self, socket, env):
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", socket]
        self.env = os.environ | env

    def __call__(self, *arguments):
        return subprocess.check_output(
            [*self.command, *map(str, arguments)], env=self.env, encoding="utf-8"
        )

    def screen(self):
        return self("capture-pane", "-p")

    def state(self):
        return self("display-message", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}").strip()


@pytest.fixture
def gpus(tmp_path):
    return Nvidia(tmp_path, 2, using(0, (os.getpid(), 2038)))


@pytest.fixture
def tmux(gpus):
    terminal = Tmux("socket", gpus.env)
    terminal("new-session", "-d", "-x", 80, "-y", 24, "sh")
    watch = f"sh -c 'echo $$ > pid; exec {HIWATER} watch --interval 10ms'"
    terminal("send-keys", f"stty -g > before; {watch}; stty -g > after", "Enter")
    wait_until(lambda: "nvidia:1" in terminal.screen())
    yield terminal
    terminal("kill-server")


def test_live_view_follows_the_devices_and_a_resize(tmux, gpus):
    def row():
        return next(
            line for line in [*tmux.screen().splitlines(), "nvidia:0"] if "nvidia:0" in line
        )

    assert tmux.state() == "100"
    gpus.change(using(0, (os.getpid(), 502)))
    wait_until(lambda: re.search(r"512 MiB +2.00 GiB +80.0 GiB", row()))
    wait_until(lambda: 75 < len(row()) <= 80)
    tmux("resize-window", "-x", 200, "-y", 30)
    wait_until(lambda: "70 W" in row() and len(row()) > 150)
    tmux("resize-window", "-x", 30, "-y", 4)
    wait_until(lambda: "more lines" in tmux.screen())


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM])
def test_live_view_restores_the_terminal_and_prints_the_peaks(tmux, ending):
    if isinstance(ending, str):
        tmux("send-keys", ending)
    else:
        os.kill(int(Path("pid").read_text()), ending)
    wait_until(lambda: "Peaks over" in tmux.screen())
    assert tmux.state() == "011"
    tmux("send-keys", "stty -g > after", "Enter")
    wait_until(
        lambda: Path("after").exists() and Path("after").read_text() == Path("before").read_text()
    )


def samples_in(path):
    lines = (line for line in Path(path).read_text().splitlines() if not line.startswith("#"))
    return {re.match(r"\w+", line)[0]: float(line.split()[-1]) for line in lines}


def test_prometheus_file_keeps_a_peak_between_scrapes_and_passes_promtool(tmp_path):
    gpus = Nvidia(tmp_path, changes={"0.name": 'an "odd" \\ name', "0.milliwatts": None})
    watch = watching("--prometheus=gpu.prom", "--pid", str(os.getpid()), env=gpus.env)
    for size in (490, 90):
        gpus.change(using(0, (1, size)))
        gpus.await_polls()
    wait_until(lambda: samples_in("gpu.prom")["hiwater_gpu_memory_used_bytes"] == 100 * MIB)
    for _ in range(200):  # It is never seen half written.
        assert samples_in("gpu.prom")["hiwater_gpu_memory_peak_bytes"] == 500 * MIB
    finish(watch)
    samples = samples_in("gpu.prom")
    assert samples["hiwater_process_host_memory_peak_bytes"] > MIB
    assert ("hiwater_gpu_power_watts" in samples, Path("out").read_text()) == (False, "")
    promtool = shutil.which("promtool", path=f"{ROOT}/.venv:{os.environ['PATH']}")
    if not promtool:
        pytest.skip("promtool is not installed")
    subprocess.run(
        [promtool, "check", "metrics"],
        input=Path("gpu.prom").read_bytes(),
        check=True,
    )


def test_prometheus_peak_leaves_with_its_window(tmp_path):
    gpus = Nvidia(tmp_path, changes=using(0, (1, 490)))
    watch = watching("--prometheus=gpu.prom", "--peak-window=50ms", env=gpus.env)
    wait_until(Path("gpu.prom").exists)
    gpus.change(using(0, (1, 90)))
    wait_until(lambda: samples_in("gpu.prom")["hiwater_gpu_memory_peak_bytes"] == 100 * MIB)
    finish(watch)


def test_csv_with_no_gpu_says_why_it_is_empty():
    outcome = hiwater("watch", "--pid", os.getpid(), "--csv=out.csv", "--count=1", *QUICK)
    assert "--csv has a row for each GPU" in outcome.err
