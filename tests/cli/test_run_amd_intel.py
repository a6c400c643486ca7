"""AMD and Intel sit behind the interface that `run` already uses."""

from tests.support.nvidia import US, Nvidia, using
from tests.support.program import GIB, MIB, measure
from tests.support.sysfs import Sysfs, drm_client, put, with_fdinfo

FLAGS = ["--interval", "5ms", "--timeline", "t.csv"]


def until_sampled(size):
    return f"until grep -q ,{size}, t.csv; do sleep 0.01; done"


def test_amd_compute_process_beside_a_neighbour(tmp_path):
    sysfs = Sysfs(tmp_path, amd=2)
    sysfs.add_compute_process(1, {1001: 2 * GIB})
    script = f"""cd /sys/class/kfd/kfd/proc && mkdir new && echo {300 * MIB} > new/vram_1001 &&
        mv new $$ && echo {5 * GIB} > 1/vram_1001 && cd {tmp_path} && {until_sampled(300 * MIB)}"""
    outcome = measure("sh", "-c", script, flags=FLAGS, before=sysfs.before)
    assert (outcome.value("gpu_peak"), outcome.metric("gpu_peak")["scope"]) == (
        300 * MIB,
        "process",
    )
    assert outcome.value("gpu_util_peak") == 41
    assert outcome.value("gpu_energy") > 0


def test_amd_in_a_container_has_the_devices_rise(tmp_path):
    script = f"echo {GIB + 64 * MIB} > /sys/class/drm/card0/device/mem_info_vram_used"
    before = Sysfs(tmp_path, amd=1).before
    outcome = measure(
        "sh", "-c", f"{script}; {until_sampled(64 * MIB)}", flags=FLAGS, before=before
    )
    assert (outcome.value("gpu_peak"), outcome.metric("gpu_peak")["scope"]) == (64 * MIB, "device")


def test_client_that_a_child_inherits_counts_once(tmp_path):
    sysfs = Sysfs(tmp_path, amd=1)
    sizes = {"drm-memory-vram": "128 MiB", "drm-memory-gtt": "9 MiB"}
    put(tmp_path / "fdinfo", {"3": drm_client("amdgpu", sysfs.cards[0], 7, sizes)})
    child = with_fdinfo(tmp_path / "fdinfo", until_sampled(128 * MIB) + "; sleep 0.3")
    command = with_fdinfo(tmp_path / "fdinfo", '"$@"; true', *child)
    assert measure(*command, flags=FLAGS, before=sysfs.before).value("gpu_peak") == 128 * MIB


def test_intel_and_nvidia_add_up(tmp_path):
    sysfs = Sysfs(tmp_path)
    card = sysfs.add_card("0x8086", "0xe20b", "xe")
    put(tmp_path / "fdinfo", {"3": drm_client("xe", card, 1, {"drm-resident-vram0": "50 MiB"})})
    gpus = Nvidia(tmp_path)
    story = gpus.story(using(0, (US, 200)))
    script = f'{until_sampled(50 * MIB)}; exec "$@"'
    command = with_fdinfo(tmp_path / "fdinfo", script, *story)
    outcome = measure(*command, flags=FLAGS, before=sysfs.before, env=gpus.env)
    assert outcome.value("gpu_peak") == 250 * MIB
