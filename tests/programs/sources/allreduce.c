// Open MPI patches mmap and munmap in MPI_Init, and its ranks talk through shared memory.
#include <mpi.h>
#include <stdio.h>

static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  long total = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int round = 0; round < 20; ++round) {
    long value = fibonacci(30 + rank);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    total += value;
  }
  if (rank == 0) printf("%d ranks: %ld\n", ranks, total);
  return MPI_Finalize();
}
