"""A multiprocessing job: four forked workers share a large list, and each builds an index."""

import multiprocessing
import random
from collections import Counter

WORKERS = 4
WORDS = [f"word{random.randrange(500_000)}" for _ in range(3_000_000)]


def distinct_words(worker: int) -> int:
    return len(Counter(WORDS[worker::WORKERS]))


if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
        print(pool.map(distinct_words, range(WORKERS)))
