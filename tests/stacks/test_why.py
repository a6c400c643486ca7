"""`hiwater why` on Arrow's own allocator, and on PyTorch with its workers."""

import pytest

from tests.support.why import large, of_script, phases_of, small

ARROW = """
import pyarrow as pa, pyarrow.compute as pc
one = pa.scalar(1)
large = pa.repeat(one, 25 << 20)  # @large
buffers = [pa.repeat(one, 2500) for _ in range(5000)]  # @small
total = pc.add(large[: 10 << 20], one)  # @sum
"""


def test_arrow():
    profile = of_script(ARROW)
    assert (profile.at("large"), profile.at("sum")) == (large(200), large(80))
    assert profile.at("small") == small(97)


LOADER = """
import torch
class Rows(torch.utils.data.Dataset):
    def __init__(self):
        self.rows = [f"{n:030}" for n in range(1_500_000)]  # @rows
    def __len__(self):
        return 40
    def __getitem__(self, index):
        return sum(map(len, self.rows)) if index < 2 else index
kept = []
for batch in torch.utils.data.DataLoader(Rows(), num_workers=2, multiprocessing_context="fork"):
    kept.append(torch.ones(1 << 20))  # @kept
"""


def test_a_data_loader_with_workers():
    profile = of_script(LOADER)
    assert profile.at("kept") == large(160)
    assert profile.at("rows", "copied") == small(2 * 114)


TENSORS = """
import threading, time, torch
kept = []
def work(): kept.append(torch.ones(20 << 20))  # @thread
threads = [threading.Thread(target=work) for _ in range(2)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
class Rows(torch.utils.data.Dataset):
    def __len__(self): return 4
    def __getitem__(self, index):
        if index < 2: kept.append(torch.ones(15 << 20))  # @worker
        return index
loader = torch.utils.data.DataLoader(Rows(), num_workers=2, persistent_workers=True)
list(loader), time.sleep(0.5)
"""


def test_tensors_made_without_the_gil_in_threads_and_workers_count_once():
    profile = of_script(TENSORS)
    assert (profile.at("thread"), profile.at("worker")) == (large(160), large(120))
    assert "gpu" not in profile.why and "allocator_peak" not in profile.result["metrics"]


TRAINING = """
import time, torch
from torch.profiler import record_function
torch.set_num_threads(2)
model = torch.nn.Sequential(*[torch.nn.Linear(256, 256) for _ in range(24)])
optimizer = torch.optim.AdamW(model.parameters())  # @optimizer
kept = []
for step in range({steps}):
    with record_function("forward"):
        loss = model(torch.randn({batch}, 256)).square().mean()  # @forward
    with record_function("backward"):
        loss.backward()  # @backward
    optimizer.step(), optimizer.zero_grad()
    kept.append(torch.ones({leaked} << 8))  # @kept
"""


def test_a_training_loop_by_line_and_by_range():
    profile = of_script(TRAINING.format(steps=3, batch=8192, leaked=0))
    assert profile.at("forward") + profile.at("forward", "freed") > 150
    assert "activations grow with the batch size" in profile.outcome.err
    assert profile.rows_at("optimizer")[0]["part"].startswith("importing torch._dynamo")
    assert {name: phase.count for name, phase in phases_of(profile.result).items()} == {
        "forward": 3,
        "backward": 3,
    }
    on_pool = [row for row in profile.why["cpu"] if row.get("note") == "on a native thread pool"]
    assert profile.rows_at("backward", on_pool)
    assert "warning" not in profile.outcome.err


@pytest.mark.parametrize(("leaked", "status"), [(256, 1), (0, 0)])
def test_the_leak_verdict_on_a_training_loop(leaked, status):
    code = TRAINING.format(steps=200, batch=64, leaked=leaked)
    profile = of_script(code, operation="leaks", flags=["--host"])
    assert profile.outcome.status == status
    assert list(profile.by_mark(profile.why["growing"], "bytes_per_second")) == ["kept"] * status


def test_batches_that_wait_in_a_loaders_queue_have_a_line():
    profile = of_script("""
import time, torch
images = torch.utils.data.TensorDataset(torch.ones(1, 3, 256, 256).expand(512, -1, -1, -1))
loader = torch.utils.data.DataLoader(images, batch_size=32, num_workers=2, prefetch_factor=4)
for batch in loader:  # @loader
    time.sleep(0.2)
""")
    assert profile.at("loader", "shared") > 150
