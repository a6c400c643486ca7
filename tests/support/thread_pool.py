"""A native library that hands its work to a thread of its own, as OpenMP and Polars do."""

from pathlib import Path

from tests.support.program import run

SOURCE = """#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
static sem_t asked, done;
static long wanted;
void* volatile kept;
static void* serve(void* unused) {
  for (;; sem_post(&done)) {
    while (sem_wait(&asked)) continue;
    if (wanted) kept = memset(malloc(wanted), 1, wanted);
    for (clock_t end = clock() + (wanted ? 0 : CLOCKS_PER_SEC / 2); clock() < end;)
      for (volatile int n = 0; n < 100000; ++n) continue;
  }
}
void work(long bytes) {
  static pthread_t thread;
  if (!thread) sem_init(&asked, 0, 0), sem_init(&done, 0, 0), pthread_create(&thread, 0, serve, 0);
  wanted = bytes;
  sem_post(&asked);
  while (sem_wait(&done)) continue;
}
"""

# The two bystanders must not be charged.
SCRIPT = """import ctypes, threading, time
pool = ctypes.CDLL("./libpool.so")
threading.Thread(target=threading.Event().wait, daemon=True).start()
def main():
    first = pool.work(30 << 20)  # @first
    second = pool.work(60 << 20)  # @second
    pool.work(0)  # @spin
    for cell, size in ("small.py", 5), ("large.py", 40):  # Their code may have the same address.
        exec(compile(f"pool.work({size} << 20)", cell, "exec"))
caller = threading.Thread(target=main)
caller.start()
while caller.is_alive(): time.sleep(0.05)
"""


def build():
    Path("pool.c").write_text(SOURCE)
    run("cc", "-shared", "-fPIC", "-pthread", "pool.c", "-o", "libpool.so")
