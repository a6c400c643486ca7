"""Python programs whose resident memory is not what they ask for. `# @name` marks a line."""

UNTOUCHED = """
import numpy as np
untouched = np.zeros(1 << 27)  # @untouched
written = np.ones(200 << 17)  # @written
"""

WORKERS = """
import multiprocessing
{before}
def work(barrier):
    {work}
    barrier.wait()
if __name__ == "__main__":
    context = multiprocessing.get_context("{method}")
    barrier = context.Barrier(3)
    workers = [context.Process(target=work, args=(barrier,)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
"""

SPAWNED = WORKERS.format(method="spawn", before="", work='held = b"x" * (150 << 20)  # @held')

FORKS_THAT_READ = WORKERS.format(
    method="fork",
    before='rows = [f"{n:030}" for n in range(2_000_000)]  # @rows',
    work="total = sum(len(row) for row in rows)",
)

FRAGMENTED = """
blocks = [b"x" * (4000 + n % 2) for n in range(85_000)]  # @blocks
del blocks[::2]
large = b"x" * (170 << 20)  # @large
"""

# Each kept string takes 160 bytes, and its place in the list 8.
SMALL_OBJECTS_AMONG_TEMPORARIES = """
kept = []
def handle(n):
    fields = ["%0100d" % n, "%0101d" % n, "%0102d" % n]  # @temporary
    kept.append("%0104d" % n)  # @kept
for n in range(1_000_000):
    handle(n)
"""
