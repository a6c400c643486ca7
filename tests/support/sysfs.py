"""An invented /sys with AMD and Intel cards, which only the program under test gets to see."""

import sys

from tests.support.program import GIB, MIB

MOUNT = """mount --bind "$0" /sys && mount -t tmpfs none /dev/shm &&
    { ! test -d /dev/dri || mount -t tmpfs none /dev/dri; } && exec "$@" """


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


class Sysfs:
    def __init__(self, folder, amd=0):
        self.root = folder / "sys"
        self.before = ["unshare", "--mount", "--map-root-user", "sh", "-c", MOUNT, str(self.root)]
        self.cards = []
        self.nodes = self.root / "class/kfd/kfd/topology/nodes"
        put(self.root, {"module/amdgpu/initstate": "live", "module/amdgpu/version": "6.8.5"})
        (self.root / "class/kfd/kfd/proc").mkdir(parents=True)
        self.add_node(0, cpu_cores_count=8, simd_count=0, location_id=0, drm_render_minor=0)
        for _ in range(amd):
            self.add_amd()

    def add_card(self, vendor, device, driver):
        number = len(self.cards)
        address = f"0000:{3 + number:02x}:00.0"
        card = self.root / "devices/pci0000:00" / address
        put(card, {"vendor": vendor, "device": device})
        (self.root / "bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
        link(card / "driver", f"../../../bus/pci/drivers/{driver}")
        for node in (f"card{number}", f"renderD{128 + number}"):
            link(card / "drm" / node / "device", f"../../../{address}")
            link(self.root / "class/drm" / node, f"../../devices/pci0000:00/{address}/drm/{node}")
        self.cards.append(card)
        return card

    def add_node(self, gpu_id, **properties):
        node = self.nodes / str(len(list(self.nodes.glob("*"))))
        shape = {"array_count": 8, "simd_arrays_per_engine": 2, "cu_per_simd_array": 10}
        properties = {"cpu_cores_count": 0, "domain": 0, "hive_id": 0} | shape | properties
        lines = "\n".join(f"{key} {value}" for key, value in properties.items())
        put(node, {"gpu_id": gpu_id, "name": "", "properties": lines})
        (node / "io_links").mkdir()

    def add_amd(self):
        n = len(self.cards)
        card = self.add_card("0x1002", "0x73bf", "amdgpu")
        files = {
            "unique_id": f"00c0ffee0000000{n}",
            "vbios_version": "113-TEST",
            "mem_info_vram_total": 16 * GIB,
            "mem_info_vram_used": (n + 1) * GIB,
            "mem_info_gtt_total": 8 * GIB,
            "mem_info_gtt_used": 48 * MIB,
            "gpu_busy_percent": 40 + n,
            "mem_busy_percent": 9,
            "pp_dpm_sclk": "0: 500Mhz\n1: 2250Mhz *",
            "pp_dpm_mclk": "0: 96Mhz\n1: 1000Mhz *",
        }
        sensors = {
            "name": "amdgpu",
            "in0_label": "vddgfx",
            "temp1_label": "edge",
            "temp1_input": 57_000,
            "power1_average": 131_000_000,
            "power1_cap": 255_000_000,
            "freq1_input": 2_250_000_000,
            "freq2_input": 1_000_000_000,
        }
        put(card, files)
        put(card / f"hwmon/hwmon{n}", sensors)
        self.add_node(1000 + n, simd_count=160, location_id=(3 + n) << 8, drm_render_minor=128 + n)
        return card

    def add_compute_process(self, pid, sizes):
        """`sizes` has bytes by gpu_id."""
        files = {"pasid": 32769}
        for queue, (gpu_id, size) in enumerate(sizes.items()):
            files |= {f"vram_{gpu_id}": size, f"sdma_{gpu_id}": 0, f"queues/{queue}/gpuid": gpu_id}
            files |= {f"stats_{gpu_id}/cu_occupancy": 0}
        put(self.root / f"class/kfd/kfd/proc/{pid}", files)


def drm_client(driver, card, client, sizes):
    lines = {"pos": 0, "drm-driver": driver, "drm-pdev": card.name, "drm-client-id": client} | sizes
    return "\n".join(f"{key}:\t{value}" for key, value in lines.items())


def with_fdinfo(folder, script, *arguments):
    """A shell script, in the private namespace, whose own descriptors are those in `folder`."""
    return ["sh", "-c", f'mount --bind "$0" /proc/$$/fdinfo && {script}', folder, *arguments]


def rocm_smi(*arguments):
    """Its first line asks for whichever python3 comes first, which need not be a quick one."""
    return [sys.executable, "/usr/bin/rocm-smi", *arguments]
